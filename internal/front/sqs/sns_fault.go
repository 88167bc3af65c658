package sqs

import "strings"

// SNS speaks only the Query protocol, so its errors have no JSON type.
var (
	snsInvalid     = faultKind{status: 400, code: "InvalidParameter"}
	snsBadValue    = faultKind{status: 400, code: "ParameterValueInvalid"}
	snsNotFound    = faultKind{status: 404, code: "NotFound"}
	noSuchTagged   = faultKind{status: 404, code: "ResourceNotFound"}
	tooManyFilters = faultKind{status: 403, code: "FilterPolicyLimitExceeded"}
)

func badParameter(name, reason string) error {
	return snsInvalid.with("Invalid parameter: %s Reason: %.1024s", name, reason)
}

// forSNS renames an error from the code that the two services share.
func forSNS(f *fault) *fault {
	kind := f.faultKind
	switch {
	case f == errTooManyTags:
		kind.code = "TagLimitExceeded"
	case kind == noSuchQueue:
		return snsNotFound.with("Topic does not exist")
	case kind == invalidValue, kind == invalidSetting, kind == missingParameter, kind == overLimit:
		return snsInvalid.with("Invalid parameter: %s", f.message)
	case kind == accessDenied:
		kind.code = "AuthorizationError"
	case kind == throttled:
		kind = faultKind{status: 400, code: "Throttling"} // the code that SDKs retry
	default:
		kind.code = strings.TrimPrefix(kind.code, legacy)
	}
	return &fault{kind, f.message}
}
