package queue

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestARequestIsRememberedByOneKeyAndRepeatsWithTheSameIDs(t *testing.T) {
	for name, test := range map[string]struct {
		start func(testing.TB) *rig
		odd   Message
		keys  int
	}{
		"alike":             {newRig, Message{KeyOfRequest: true, Group: "g", Priority: 1, Delay: time.Hour}, 1},
		"a key of its own":  {newRig, Message{}, 3},
		"a time":            {newRig, Message{KeyOfRequest: true, At: time.Date(2026, 1, 1, 0, 0, 30, 0, time.UTC)}, 2},
		"a unique value":    {newRig, Message{KeyOfRequest: true, Unique: "u"}, 6},
		"first in format 1": {newRigOfFormatOne, Message{KeyOfRequest: true}, 6},
	} {
		r := test.start(t)
		must(r.Create(Queue, "q", DefaultSettings()))
		messages := slices.Repeat([]Message{{KeyOfRequest: true}}, 6)
		messages[3] = test.odd
		for i := range messages {
			messages[i].Key, messages[i].Body = fmt.Sprint("request-", i), make([]byte, 50*i)
		}
		first := must(r.send(Queue, "q", messages...))
		r.RaiseFormat(Format)
		r.takeCheckpoint()
		r.crash()
		r.wait(time.Minute)
		for i, again := range must(r.send(Queue, "q", messages...)) {
			if !again.Repeat || again.ID != first[i].ID || again.Sequence != first[i].Sequence {
				t.Errorf("%s: message %d is %+v after %+v", name, i, again, first[i])
			}
		}
		if q := r.state.byName[Queue]["q"]; q.keys.size != test.keys || q.size() != len(messages) {
			t.Errorf("%s: %d keys and %d messages", name, q.keys.size, q.size())
		}
		r.verify()
	}
}
