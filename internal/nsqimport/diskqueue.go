package nsqimport

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/vowq/vowq/internal/nsqmap"
	"github.com/vowq/vowq/internal/queue"
)

// A diskQueue is the files of one topic or channel.
type diskQueue struct {
	topic, channel string // a topic's own has no channel
	paused         bool
	stem           string // of its files' names; empty if it has none
	files          []dataFile
	meta           meta
}

type dataFile struct {
	name   string
	number int64
	size   int64
	start  int64 // what lies before has been consumed
}

// meta is where nsqd last noted that it was. After a crash that is behind the
// truth, so the files are read to their ends whatever it says.
type meta struct {
	depth                  int64
	readFile, readOffset   int64
	writeFile, writeOffset int64
}

// target returns where the queue's messages go. A topic's have not been copied
// to its channels yet, and sending them to the topic does that.
func (q *diskQueue) target() (queue.Kind, string) {
	if q.channel == "" {
		return queue.Topic, q.topic
	}
	return queue.Queue, nsqmap.QueueName(q.topic, q.channel)
}

func (q *diskQueue) metaName() string { return q.stem + ".diskqueue.meta.dat" }

func (q *diskQueue) fileName(number int64) string {
	return fmt.Sprintf("%s.diskqueue.%06d.dat", q.stem, number)
}

func readMeta(files fs.FS, name string) (m meta, err error) {
	text, err := fs.ReadFile(files, name)
	if err == nil {
		_, err = fmt.Sscanf(string(text), "%d\n%d,%d\n%d,%d", &m.depth, &m.readFile, &m.readOffset, &m.writeFile, &m.writeOffset)
	}
	if err == nil && (min(m.readFile, m.readOffset, m.writeOffset) < 0 || m.writeFile < m.readFile) {
		err = errors.New("its positions are impossible")
	}
	if err != nil {
		return meta{}, err
	}
	return m, nil
}

// findLiveFiles drops what has been consumed, and notes what is missing.
func (q *diskQueue) findLiveFiles(files fs.FS, found *findings) {
	if q.stem == "" {
		return
	}
	const consequence = "its files are imported from their start, consumed messages included"
	var err error
	if q.meta, err = readMeta(files, q.metaName()); errors.Is(err, fs.ErrNotExist) {
		found.remark(q.metaName(), "is missing, as after a crash; %s", consequence)
	} else if err != nil {
		found.damage(q.metaName(), "%v; %s", err, consequence)
	}
	m := &q.meta
	q.files = slices.DeleteFunc(q.files, func(f dataFile) bool { return f.number < m.readFile })
	slices.SortFunc(q.files, func(a, b dataFile) int { return cmp.Compare(a.number, b.number) })
	for i := range q.files {
		f := &q.files[i]
		if i > 0 && f.number > q.files[i-1].number+1 {
			found.damage(q.fileName(q.files[i-1].number+1), "is missing; the next file is %s", f.name)
		}
		if f.number == m.readFile {
			f.start = min(m.readOffset, f.size)
		}
		if f.number == m.readFile && f.size < m.readOffset || f.number == m.writeFile && f.size < m.writeOffset {
			found.damage(f.name, "has only %d bytes, fewer than %s says", f.size, q.metaName())
		}
	}
	if err == nil {
		q.checkEnds(found)
	}
}

func (q *diskQueue) checkEnds(found *findings) {
	m := &q.meta
	newest := m.writeFile
	if m.writeOffset == 0 { // nsqd creates a file at its first write
		newest--
	}
	switch drained := m.readFile == m.writeFile && m.readOffset >= m.writeOffset; {
	case drained:
	case len(q.files) == 0 || q.files[len(q.files)-1].number < newest:
		found.damage(q.fileName(newest), "is missing")
	case q.files[0].number > m.readFile:
		found.remark(q.fileName(m.readFile), "is missing; that is harmless if nsqd crashed just after reading it to its end")
	}
}

// wasUnfinished reports whether nsqd could have crashed while it wrote there.
func (q *diskQueue) wasUnfinished(f *dataFile, offset int64) bool {
	m := &q.meta
	return f.number == q.files[len(q.files)-1].number &&
		(f.number > m.writeFile || f.number == m.writeFile && offset >= m.writeOffset)
}
