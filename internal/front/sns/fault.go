package sns

import (
	"strings"

	"github.com/vowq/vowq/internal/front/aws"
)

// SNS speaks only the Query protocol, so its errors have no JSON type.
var (
	invalidParameter      = aws.FaultKind{Status: 400, Code: "InvalidParameter"}
	invalidAttributeValue = aws.FaultKind{Status: 400, Code: "ParameterValueInvalid"}
	notFound              = aws.FaultKind{Status: 404, Code: "NotFound"}
	resourceNotFound      = aws.FaultKind{Status: 404, Code: "ResourceNotFound"}
	tooManyFilters        = aws.FaultKind{Status: 403, Code: "FilterPolicyLimitExceeded"}
)

func badParameter(name, reason string) error {
	return invalidParameter.With("Invalid parameter: %s Reason: %.1024s", name, reason)
}

// Reword gives SNS's code to an error from the broker or from package aws.
func (*service) Reword(f *aws.Fault) *aws.Fault {
	kind := f.FaultKind
	switch {
	case f == aws.ErrTooManyTags:
		kind.Code = "TagLimitExceeded"
	case kind == aws.NoSuchQueue:
		return notFound.With("Topic does not exist")
	case kind == aws.InvalidValue, kind == aws.MissingParameter, kind == aws.OverLimit:
		return invalidParameter.With("Invalid parameter: %s", f.Message)
	case kind == aws.AccessDenied:
		kind.Code = "AuthorizationError"
	case kind == aws.Throttled:
		kind = aws.FaultKind{Status: 400, Code: "Throttling"} // the code that SDKs retry
	default:
		kind.Code = strings.TrimPrefix(kind.Code, aws.SQSCodePrefix)
	}
	return kind.With("%s", f.Message)
}
