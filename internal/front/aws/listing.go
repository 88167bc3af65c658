package aws

import (
	"encoding/base64"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// scanStep is how many names Scan asks the broker for at a time.
const scanStep = 1000

// Scan calls visit for the queues or topics after a name, until it returns false.
func Scan(b *broker.Broker, kind queue.Kind, prefix, after string, visit func(*queue.Info) bool) error {
	for {
		list, err := b.List(kind, prefix, after, scanStep)
		for i := range list {
			if after = list[i].Name; !visit(&list[i]) {
				return nil
			}
		}
		if err != nil || len(list) < scanStep {
			return err
		}
	}
}

// A Lister calls visit for the names after one, in order, until it returns false.
type Lister func(after string, visit func(name string) bool) error

// ByPrefix lists the queues or topics whose name starts with prefix.
func ByPrefix(b *broker.Broker, kind queue.Kind, prefix string) Lister {
	return func(after string, visit func(string) bool) error {
		return Scan(b, kind, prefix, after, func(info *queue.Info) bool { return visit(info.Name) })
	}
}

// Page returns the next names that the caller may see, and a token if there are more.
func (c *Call) Page(list Lister, token string, size int) (names []string, next string, err error) {
	after, err := ReadToken(token)
	if err != nil {
		return nil, "", err
	}
	err = list(after, func(name string) bool {
		switch {
		case !c.Key.May(auth.See, name):
		case len(names) == size:
			next = MakeToken(names[size-1])
		default:
			names = append(names, name)
		}
		return next == ""
	})
	return names, next, err
}

// MakeToken returns a NextToken. It holds the last name of its page, so it stays
// valid through changes and restarts.
func MakeToken(last string) string { return base64.URLEncoding.EncodeToString([]byte(last)) }

// ReadToken returns the name in a NextToken.
func ReadToken(token string) (string, error) {
	last, err := base64.URLEncoding.DecodeString(token)
	if err != nil {
		return "", InvalidValue.With("Invalid NextToken value.")
	}
	return string(last), nil
}
