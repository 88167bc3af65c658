package nsq

import (
	"slices"

	"github.com/vowq/vowq/internal/queue"
)

// A messageList is the checked body of an MPUB:
//
//	| count 4 | size 4 | body | size 4 | body | ...
type messageList struct {
	encoded []byte
	count   int
}

// scanList checks a list as it arrives. first returns at least the first size
// bytes of it.
func (o *Options) scanList(first func(size int) ([]byte, error)) (messageList, error) {
	const smallestEntry = numberSize + 1
	data, err := first(numberSize)
	if err != nil {
		return messageList{}, err
	}
	count, end := readNumber(data), numberSize
	if count <= 0 || count > min((o.MaxBodySize-numberSize)/smallestEntry, queue.MaxSendCount) {
		return messageList{}, refuse("E_BAD_BODY", "MPUB invalid message count %d", count)
	}
	for i := range count {
		if data, err = first(end + numberSize); err != nil {
			return messageList{}, err
		}
		size := readNumber(data[end:])
		switch end += numberSize + size; {
		case size <= 0:
			return messageList{}, refuse("E_BAD_MESSAGE", "MPUB invalid message(%d) body size %d", i, size)
		case size > o.MaxMsgSize:
			return messageList{}, refuse("E_BAD_MESSAGE", "MPUB message too big %d > %d", size, o.MaxMsgSize)
		case end > o.MaxBodySize:
			return messageList{}, refuse("E_BAD_BODY", "MPUB body too big %d > %d", end, o.MaxBodySize)
		}
	}
	if data, err = first(end); err != nil {
		return messageList{}, err
	}
	return messageList{data[:end], count}, nil
}

func (l messageList) appendTo(messages []queue.Message) []queue.Message {
	messages = slices.Grow(messages, l.count)
	for rest := l.encoded[numberSize:]; len(rest) > 0; {
		end := numberSize + readNumber(rest)
		messages, rest = append(messages, queue.Message{Body: rest[numberSize:end]}), rest[end:]
	}
	return messages
}
