package aws

import "slices"

// A Service is the actions of SQS or of SNS.
type Service interface {
	// Actions returns the names of the actions, sorted.
	Actions() []string
	// Run performs the call's action, which is one of those. It returns the
	// action's output, or nil if it has none.
	Run(*Call) (any, error)
	// Reword turns an error into the service's own. Errors start out as SQS's.
	Reword(*Fault) *Fault
}

const (
	snsVersion   = "2010-03-31"
	snsNamespace = "http://sns.amazonaws.com/doc/" + snsVersion + "/"
	sqsNamespace = "http://queue.amazonaws.com/doc/2012-11-05/"
)

// An api is a Service with the names that the protocols know it by.
type api struct {
	Service
	name      string // in signatures and policies
	namespace string // of its XML
	actions   []string
}

func (a *api) offers(action string) bool {
	_, found := slices.BinarySearch(a.actions, action)
	return found
}

// An Action decodes a request's input and returns its output. C is the
// service's own type of call, which embeds [Call].
type Action[C decoder] func(C) (any, error)

type decoder interface{ Decode(into any) error }

// WithOutput makes an Action of a function from an input struct to an output struct.
func WithOutput[C decoder, In, Out any](run func(C, *In) (Out, error)) Action[C] {
	return func(c C) (any, error) {
		in := new(In)
		if err := c.Decode(in); err != nil {
			return nil, err
		}
		return run(c, in)
	}
}

// WithoutOutput is [WithOutput] for an action whose answer is empty.
func WithoutOutput[C decoder, In any](run func(C, *In) error) Action[C] {
	return WithOutput(func(c C, in *In) (any, error) { return nil, run(c, in) })
}
