package queue

// Kind tells queues from topics. Each kind has its own names.
type Kind uint8

// The kinds.
const (
	Queue Kind = iota
	Topic
	kinds
)

func (k Kind) String() string {
	if k == Topic {
		return "topic"
	}
	return "queue"
}

// CheckName accepts every name that some front can create.
func CheckName(kind Kind, name string) error { return checkName(kind.String(), name) }

func checkName(kind, name string) error {
	if len(name) == 0 || len(name) > MaxNameLength {
		return refuse(ErrInvalid, "a %s's name has 1 to %d characters, not %d", kind, MaxNameLength, len(name))
	}
	for _, c := range name {
		switch {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z', '0' <= c && c <= '9':
		case c == '_', c == '-', c == '.', c == ':', c == '#':
		default:
			return refuse(ErrInvalid, "%s name %q holds %q: use letters, digits and _ - . : #", kind, name, c)
		}
	}
	return nil
}
