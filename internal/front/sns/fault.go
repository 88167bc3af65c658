package sns

import (
	"errors"
	"strings"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// SNS speaks only the Query protocol, so its errors have no JSON type.
var (
	invalidParameter      = aws.FaultKind{Status: 400, Code: "InvalidParameter"}
	invalidAttributeValue = aws.FaultKind{Status: 400, Code: "ParameterValueInvalid"}
	validationError       = aws.FaultKind{Status: 400, Code: "ValidationError"}
	notFound              = aws.FaultKind{Status: 404, Code: "NotFound"}
	resourceNotFound      = aws.FaultKind{Status: 404, Code: "ResourceNotFound"}
	tooManyFilters        = aws.FaultKind{Status: 403, Code: "FilterPolicyLimitExceeded"}
	tooManyTopics         = aws.FaultKind{Status: 403, Code: "TopicLimitExceeded"}
	tooManySubscriptions  = aws.FaultKind{Status: 403, Code: "SubscriptionLimitExceeded"}
	tooManyTags           = aws.FaultKind{Status: 400, Code: "TagLimitExceeded"}
)

const noValue = "no value for required parameter"

func invalid(text string) *aws.Fault {
	return invalidParameter.With("Invalid parameter: %.1024s", text)
}

func badParameter(name, reason string) error { return invalid(name + " Reason: " + reason) }

// An attributeError refuses an attribute of a topic or subscription. AWS words it
// in one way if the attribute came alone, and in another if it came in a map.
type attributeError struct{ name, reason string }

func (e attributeError) Error() string { return e.name + ": " + e.reason }

func unknownAttribute(reason string) error { return attributeError{"AttributeName", reason} }

func asLoneAttribute(err error) error {
	if e, is := errors.AsType[attributeError](err); is {
		return invalid(e.Error())
	}
	return err
}

func asListedAttribute(err error) error {
	if e, is := errors.AsType[attributeError](err); is {
		return badParameter("Attributes", e.Error())
	}
	return err
}

// ifOverLimit gives one of the broker's limits the code that SNS has for it.
func ifOverLimit(err error, kind aws.FaultKind) error {
	if errors.Is(err, queue.ErrLimit) {
		return kind.With("%v", err)
	}
	return err
}

// Reword puts an error from the broker or from package aws into SNS's words.
func (*service) Reword(f *aws.Fault) *aws.Fault {
	kind := f.FaultKind
	switch {
	case f == aws.ErrTooManyTags:
		return tooManyTags.With("Could not complete request: tag quota of per resource exceeded")
	case kind == aws.NoSuchQueue:
		return notFound.With("Topic does not exist")
	case kind == aws.MissingParameter:
		return invalid(f.Parameter + " Reason: " + noValue)
	case f.Parameter != "":
		return invalid(f.Parameter + " Reason: " + f.Reason)
	case f.Reason != "":
		return invalid(f.Reason)
	case kind == aws.InvalidValue, kind == aws.OverLimit:
		return invalid(f.Message)
	case kind == aws.AccessDenied:
		kind.Code = "AuthorizationError"
	case kind == aws.Throttled:
		kind = aws.FaultKind{Status: 400, Code: "Throttling"} // the code that SDKs retry
	case kind.Status == 500:
		kind.Code = "InternalError"
	default:
		kind.Code = strings.TrimPrefix(kind.Code, aws.SQSCodePrefix)
	}
	return kind.With("%s", f.Message)
}
