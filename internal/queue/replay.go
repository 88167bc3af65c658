package queue

// replayOf is the system attribute of a replay's copy. Its value is the original's id.
const replayOf = "vowq.replay_of"

// ReplayOf returns the id of the message that a replay made m from, or nothing.
func (m *Message) ReplayOf() string {
	for _, a := range m.System {
		if a.Name == replayOf {
			return string(a.Value)
		}
	}
	return ""
}
