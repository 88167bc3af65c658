package nsqimport

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"strconv"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/queue"
)

// A bookmark is how far a file has been imported. It is a note on the topic or
// queue, committed together with the messages.
type bookmark struct {
	kind       queue.Kind
	name, note string
	offset     int64
}

// bookmarkOf knows a file by its number and its first record. So it knows it
// again in a copy of the directory, and tells it from another nsqd's.
func (im *importer) bookmarkOf(q *diskQueue, f *dataFile, file io.ReaderAt) (*bookmark, error) {
	const enough = 4 << 10
	head := make([]byte, min(f.size, enough))
	if n, err := file.ReadAt(head, 0); n < len(head) {
		return nil, err
	}
	if len(head) >= lengthSize {
		head = head[:min(int64(len(head)), lengthSize+int64(binary.BigEndian.Uint32(head)))]
	}
	digest := sha256.Sum256(head)
	mark := &bookmark{note: fmt.Sprintf("nsq.import.%d.%x", f.number, digest[:8])}
	mark.kind, mark.name = q.target()
	settings, err := im.broker.Settings(mark.kind, mark.name)
	if text, found := settings.Notes[mark.note]; found {
		mark.offset, err = strconv.ParseInt(text, 10, 64)
	}
	return mark, err
}

// sendUpTo stores messages and moves the bookmark to offset, or does neither.
func (m *bookmark) sendUpTo(b *broker.Broker, messages []queue.Message, offset int64) error {
	if len(messages) == 0 {
		return nil
	}
	err := b.Import(m.kind, m.name, messages, m.note, strconv.FormatInt(offset, 10))
	if err == nil {
		m.offset = offset
	}
	return err
}
