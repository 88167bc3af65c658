// Package queue holds vowq's facts, state and rules. It has no I/O, clock,
// goroutine or lock.
//
// A [State] is what a sequence of facts adds up to. A [Decider] reads the
// state, decides what a call means and writes that down as facts. Only
// [State.Apply] changes the state, and it reads the very bytes that go to the
// log, so a live broker, a recovery and a follower cannot disagree.
//
// A topic is kept as a queue of another [Kind] that nobody receives from: it
// hands its messages to its subscribers instead.
package queue
