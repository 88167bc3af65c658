// Package auth is the one place that decides who may do what. A front proves
// which key a caller holds, in its protocol's way, and asks that key.
package auth

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
)

// ErrDenied is what every refusal of a key matches.
var ErrDenied = errors.New("access denied")

// A Right is something that a key may do to a queue or topic.
type Right string

// The rights.
const (
	// Send also lets an NSQ publisher create the topic, as nsqd does.
	Send Right = "send"
	// Receive covers receive, delete, release, extend and peek, and on a
	// topic, subscribing to it.
	Receive Right = "receive"
	// Admin covers the other two, and create, change, purge, cancel and delete.
	Admin Right = "admin"
	// See comes with any other right: listing, and reading settings and counts.
	See Right = "see"
)

// A Grant gives rights on the queues and topics whose names match a pattern,
// as [path.Match] reads it.
type Grant struct {
	Right   Right
	Pattern string
}

// A Key is a caller's identity. A nil Key may do nothing. An id with two secrets
// is two Keys with the same grants.
type Key struct {
	ID     string
	Secret string
	Grants []Grant // as they were given; see [Key.Rights]

	standing *standing // set by a Guard
}

// Everything is the grants of a key with every right.
func Everything() []Grant { return []Grant{{Admin, "*"}} }

// String keeps the secret out of anything that prints a key.
func (k Key) String() string { return k.ID }

// May reports whether the key has a right on the queue or topic with that name.
func (k *Key) May(right Right, name string) bool {
	return k.has(right, func(pattern string) bool {
		if pattern == "*" { // each NSQ publish comes here
			return true
		}
		matches, _ := path.Match(pattern, name) // NewGuard has checked the pattern
		return matches
	})
}

func (k *Key) has(right Right, covers func(pattern string) bool) bool {
	return slices.ContainsFunc(k.Rights(), func(g Grant) bool {
		return (g.Right == right || g.Right == Admin || right == See) && covers(g.Pattern)
	})
}

// Check is May with an error that says what is missing.
func (k *Key) Check(right Right, name string) error {
	if k.May(right, name) {
		return nil
	}
	return fmt.Errorf("%w: this key has no %s right on %.300q", ErrDenied, right, name)
}

// CheckAll is for what concerns the whole broker, such as a backup or the
// cluster: it takes the right on the pattern "*".
func (k *Key) CheckAll(right Right) error {
	if k.has(right, func(pattern string) bool { return pattern == "*" }) {
		return nil
	}
	return fmt.Errorf("%w: this key has no %s right on all names", ErrDenied, right)
}

// The next three guard settings that make messages flow by themselves, so that
// they reach nothing that the key could not reach directly.

// CheckSubscribe is for copying a topic's messages to a queue, or ending that.
func (k *Key) CheckSubscribe(topic, queue string) error {
	return cmp.Or(k.Check(Receive, topic), k.Check(Admin, queue))
}

// CheckDeadLetter is for giving a queue a dead-letter queue.
func (k *Key) CheckDeadLetter(queue, deadLetter string) error {
	return cmp.Or(k.Check(Admin, queue), k.Check(Send, deadLetter))
}

// CheckRedrive is for moving messages out of a queue. With an empty to they go
// back to where they came from, which could be any queue.
func (k *Key) CheckRedrive(from, to string) error {
	if to == "" {
		return cmp.Or(k.Check(Admin, from), k.CheckAll(Send))
	}
	return cmp.Or(k.Check(Admin, from), k.Check(Send, to))
}
