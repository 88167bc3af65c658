package aws

import (
	"errors"
	"fmt"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// A FaultKind is one of AWS's errors. An SDK picks the class of its exception
// by the JSON type and reports the Code. Applications test either.
type FaultKind struct {
	Status   int
	jsonType string
	Code     string
}

// A Fault is an error as the caller will see it.
type Fault struct {
	FaultKind
	Message string
	// Parameter and Reason are the parts of a message that SNS puts together in
	// another way. Either may be empty.
	Parameter, Reason string
}

func (f *Fault) Error() string { return f.Code + ": " + f.Message }

// With returns an error of this kind with a formatted message.
func (k FaultKind) With(format string, args ...any) *Fault {
	return &Fault{FaultKind: k, Message: fmt.Sprintf(format, args...)}
}

func (f *Fault) about(parameter, reason string) *Fault {
	f.Parameter, f.Reason = parameter, reason
	return f
}

// SQSCodePrefix starts the codes of SQS's older errors.
const SQSCodePrefix = "AWS.SimpleQueueService."

// commonTypePrefix starts the JSON types of the errors that every AWS service has.
const commonTypePrefix = "com.amazon.coral.service#"

// SQSFault returns a kind of error that SQS's API model declares under that name.
func SQSFault(status int, name, code string) FaultKind {
	return FaultKind{status, "com.amazonaws.sqs#" + name, code}
}

// The errors of the shared code, as SQS spells them.
var (
	NoSuchQueue     = SQSFault(400, "QueueDoesNotExist", SQSCodePrefix+"NonExistentQueue")
	InvalidContents = SQSFault(400, "InvalidMessageContents", "InvalidMessageContents")
	emptyBatch      = SQSFault(400, "EmptyBatchRequest", SQSCodePrefix+"EmptyBatchRequest")
	tooManyEntries  = SQSFault(400, "TooManyEntriesInBatchRequest", SQSCodePrefix+"TooManyEntriesInBatchRequest")
	repeatedEntryID = SQSFault(400, "BatchEntryIdsNotDistinct", SQSCodePrefix+"BatchEntryIdsNotDistinct")
	invalidEntryID  = SQSFault(400, "InvalidBatchEntryId", SQSCodePrefix+"InvalidBatchEntryId")
	batchTooLong    = SQSFault(400, "BatchRequestTooLong", SQSCodePrefix+"BatchRequestTooLong")
	OverLimit       = SQSFault(403, "OverLimit", "OverLimit")
	unsupported     = SQSFault(400, "UnsupportedOperation", SQSCodePrefix+"UnsupportedOperation")
	Throttled       = SQSFault(403, "RequestThrottled", "RequestThrottled")

	InvalidValue        = FaultKind{400, commonTypePrefix + "InvalidParameterValueException", "InvalidParameterValue"}
	MissingParameter    = FaultKind{400, commonTypePrefix + "MissingRequiredParameterException", "MissingParameter"}
	invalidAction       = FaultKind{400, commonTypePrefix + "UnknownOperationException", "InvalidAction"}
	malformedJSON       = FaultKind{400, commonTypePrefix + "SerializationException", "MalformedInput"}
	malformedQuery      = FaultKind{400, commonTypePrefix + "SerializationException", "MalformedQueryString"}
	wrongMethod         = FaultKind{405, commonTypePrefix + "MethodNotAllowedException", "MethodNotAllowed"}
	requestTimeout      = FaultKind{408, commonTypePrefix + "RequestTimeoutException", "RequestTimeout"}
	requestTooLarge     = FaultKind{413, commonTypePrefix + "RequestEntityTooLargeException", "RequestEntityTooLarge"}
	AccessDenied        = FaultKind{403, commonTypePrefix + "AccessDeniedException", "AccessDenied"}
	missingToken        = FaultKind{403, commonTypePrefix + "MissingAuthenticationTokenException", "MissingAuthenticationToken"}
	incompleteSignature = FaultKind{400, commonTypePrefix + "IncompleteSignatureException", "IncompleteSignature"}
	unknownKey          = FaultKind{403, commonTypePrefix + "UnrecognizedClientException", "InvalidClientTokenId"}
	signatureMismatch   = FaultKind{403, commonTypePrefix + "InvalidSignatureException", "SignatureDoesNotMatch"}
	internalFailure     = FaultKind{500, commonTypePrefix + "InternalFailure", "InternalFailure"}
	unavailable         = FaultKind{503, commonTypePrefix + "ServiceUnavailable", "ServiceUnavailable"}
)

// errNoAction is a request that is for no AWS API at all.
var errNoAction = errors.New("no action")

// Missing is the error for a required parameter that is absent.
func Missing(parameter string) error {
	return MissingParameter.With("The request must contain the parameter %s.", parameter).about(parameter, "")
}

// BadValue is the error for a parameter whose value is refused.
func BadValue(parameter string, value any, reason string) error {
	return InvalidValue.With("Value %.1024s for parameter %s is invalid. Reason: %s", fmt.Sprint(value), parameter, reason).about(parameter, reason)
}

func badValues(reason error) *Fault {
	return InvalidValue.With("One or more parameters are invalid. Reason: %v.", reason).about("", reason.Error())
}

// FaultOf returns err as the caller will see it.
func (c *Call) FaultOf(err error) *Fault {
	f, isFault := errors.AsType[*Fault](err)
	if !isFault {
		f = c.translate(err)
	}
	if c.api.Service == nil { // see refuse
		return f
	}
	return c.api.Reword(f)
}

// translate turns an error of the broker into SQS's.
func (c *Call) translate(err error) *Fault {
	switch {
	case errors.Is(err, queue.ErrNotFound) && c.SpeaksJSON():
		return NoSuchQueue.With("The specified queue does not exist.")
	case errors.Is(err, queue.ErrNotFound):
		return NoSuchQueue.With("The specified queue does not exist for this wsdl version.")
	case errors.Is(err, auth.ErrDenied):
		return AccessDenied.With("%v", err)
	case errors.Is(err, queue.ErrFull):
		return Throttled.With("%v", err)
	case errors.Is(err, queue.ErrLimit):
		return OverLimit.With("%v", err)
	case errors.Is(err, queue.ErrInvalid), errors.Is(err, queue.ErrTooLarge), errors.Is(err, queue.ErrConflict):
		return badValues(err)
	case errors.Is(err, broker.ErrDiskFull):
		return unavailable.With("%v", err)
	case errors.Is(err, broker.ErrStopped):
		return unavailable.With("%v", broker.ErrStopped) // the cause may name the server's files
	}
	c.handler.logger.Error("a call failed", "service", c.api.name, "action", c.Action, "error", err)
	return internalFailure.With("The broker failed; its log has the cause.")
}

// IfNotFound returns instead if err says that a name does not exist, and otherwise err.
func IfNotFound(err, instead error) error {
	if errors.Is(err, queue.ErrNotFound) {
		return instead
	}
	return err
}
