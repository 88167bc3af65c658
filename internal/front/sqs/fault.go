package sqs

import (
	"errors"
	"fmt"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// A faultKind is one of AWS's errors. SDKs choose an exception by jsonType and
// report code, and applications test either.
type faultKind struct {
	status   int
	jsonType string
	code     string
}

// A fault is an error as the caller will see it.
type fault struct {
	faultKind
	message string
}

func (f *fault) Error() string { return f.code + ": " + f.message }

func (k faultKind) with(format string, args ...any) *fault {
	return &fault{k, fmt.Sprintf(format, args...)}
}

const (
	modelled = "com.amazonaws.sqs#"
	common   = "com.amazon.coral.service#"
	legacy   = "AWS.SimpleQueueService."
)

var (
	noSuchQueue      = faultKind{400, modelled + "QueueDoesNotExist", legacy + "NonExistentQueue"}
	queueExists      = faultKind{400, modelled + "QueueNameExists", "QueueAlreadyExists"}
	deletedRecently  = faultKind{400, modelled + "QueueDeletedRecently", legacy + "QueueDeletedRecently"}
	purgedRecently   = faultKind{403, modelled + "PurgeQueueInProgress", legacy + "PurgeQueueInProgress"}
	invalidAttribute = faultKind{400, modelled + "InvalidAttributeName", "InvalidAttributeName"}
	invalidSetting   = faultKind{400, modelled + "InvalidAttributeValue", "InvalidAttributeValue"}
	invalidContents  = faultKind{400, modelled + "InvalidMessageContents", "InvalidMessageContents"}
	invalidReceipt   = faultKind{404, modelled + "ReceiptHandleIsInvalid", "ReceiptHandleIsInvalid"}
	invalidAddress   = faultKind{404, modelled + "InvalidAddress", "InvalidAddress"}
	emptyBatch       = faultKind{400, modelled + "EmptyBatchRequest", legacy + "EmptyBatchRequest"}
	tooManyEntries   = faultKind{400, modelled + "TooManyEntriesInBatchRequest", legacy + "TooManyEntriesInBatchRequest"}
	repeatedEntryID  = faultKind{400, modelled + "BatchEntryIdsNotDistinct", legacy + "BatchEntryIdsNotDistinct"}
	invalidEntryID   = faultKind{400, modelled + "InvalidBatchEntryId", legacy + "InvalidBatchEntryId"}
	batchTooLong     = faultKind{400, modelled + "BatchRequestTooLong", legacy + "BatchRequestTooLong"}
	overLimit        = faultKind{403, modelled + "OverLimit", "OverLimit"}
	noSuchResource   = faultKind{404, modelled + "ResourceNotFoundException", "ResourceNotFoundException"}
	unsupported      = faultKind{400, modelled + "UnsupportedOperation", legacy + "UnsupportedOperation"}
	throttled        = faultKind{403, modelled + "RequestThrottled", "RequestThrottled"}

	invalidValue        = faultKind{400, common + "InvalidParameterValueException", "InvalidParameterValue"}
	missingParameter    = faultKind{400, common + "MissingRequiredParameterException", "MissingParameter"}
	invalidAction       = faultKind{400, common + "UnknownOperationException", "InvalidAction"}
	malformedJSON       = faultKind{400, common + "SerializationException", "MalformedInput"}
	malformedQuery      = faultKind{400, common + "SerializationException", "MalformedQueryString"}
	wrongMethod         = faultKind{405, common + "MethodNotAllowedException", "MethodNotAllowed"}
	requestTimeout      = faultKind{408, common + "RequestTimeoutException", "RequestTimeout"}
	requestTooLarge     = faultKind{413, common + "RequestEntityTooLargeException", "RequestEntityTooLarge"}
	accessDenied        = faultKind{403, common + "AccessDeniedException", "AccessDenied"}
	missingToken        = faultKind{403, common + "MissingAuthenticationTokenException", "MissingAuthenticationToken"}
	incompleteSignature = faultKind{400, common + "IncompleteSignatureException", "IncompleteSignature"}
	unknownKey          = faultKind{403, common + "UnrecognizedClientException", "InvalidClientTokenId"}
	signatureMismatch   = faultKind{403, common + "InvalidSignatureException", "SignatureDoesNotMatch"}
	internalFailure     = faultKind{500, common + "InternalFailure", "InternalFailure"}
	unavailable         = faultKind{503, common + "ServiceUnavailable", "ServiceUnavailable"}
)

// errNoAction is a request that is for no AWS API at all.
var errNoAction = errors.New("no action")

func missing(parameter string) error {
	return missingParameter.with("The request must contain the parameter %s.", parameter)
}

func badValue(parameter string, value any, reason string) error {
	return invalidValue.with("Value %.1024s for parameter %s is invalid. Reason: %s", fmt.Sprint(value), parameter, reason)
}

// faultOf puts any error into the terms of the call's service.
func (c *call) faultOf(err error) *fault {
	f, ours := errors.AsType[*fault](err)
	if !ours {
		f = c.translate(err)
	}
	if c.service.name == "sns" {
		return forSNS(f)
	}
	return f
}

func (c *call) translate(err error) *fault {
	switch {
	case errors.Is(err, queue.ErrNotFound) && c.speaksJSON():
		return noSuchQueue.with("The specified queue does not exist.")
	case errors.Is(err, queue.ErrNotFound):
		return noSuchQueue.with("The specified queue does not exist for this wsdl version.")
	case errors.Is(err, auth.ErrDenied):
		return accessDenied.with("%v", err)
	case errors.Is(err, queue.ErrFull):
		return throttled.with("%v", err)
	case errors.Is(err, queue.ErrLimit):
		return overLimit.with("%v", err)
	case errors.Is(err, queue.ErrInvalid), errors.Is(err, queue.ErrTooLarge), errors.Is(err, queue.ErrConflict):
		return invalidValue.with("One or more parameters are invalid. Reason: %v.", err)
	case errors.Is(err, broker.ErrDiskFull):
		return unavailable.with("%v", err)
	case errors.Is(err, broker.ErrStopped):
		return unavailable.with("%v", broker.ErrStopped) // the cause may name the server's files
	}
	c.logger.Error("a call failed", "service", c.service.name, "action", c.action, "error", err)
	return internalFailure.with("The broker failed; its log has the cause.")
}
