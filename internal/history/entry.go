package history

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// ReplayOf is the system attribute that names the message which a replay has copied.
const ReplayOf = queue.ReplayOfAttribute

// An Entry is a finish, with what was stored of its message. WithBody is false if
// the message's record was damaged; then the fields below are zero too.
type Entry struct {
	queue.Finish
	Key, Group, Unique string
	SentAt             time.Time
	System             []queue.Attribute // only ReplayOf, unless WithBody
	Attributes         []queue.Attribute
	Body               []byte
	Hidden             bool // see Query.WithHidden
}

// The forms of a row's content.
const (
	noContent   = iota // a purge, or a damaged record
	inLog              // the position and size of the record, and of errors that are records; only in memory
	inLogBody          // the same, and the body is to be kept
	withoutBody        // copied from the record
	withBody
)

// indexShare is the most that one row takes in an index.
const indexShare = 3 * slotSize

var (
	errMalformed = errors.New("it is malformed")
	le           = binary.LittleEndian
	castagnoli   = crc32.MakeTable(crc32.Castagnoli)
)

// A row is an encoded entry, taken apart only as far as choosing and copying it needs.
type row struct {
	number     uint64
	finishedAt int64
	drift      int64 // how many milliseconds the wall clock was ahead of the broker's
	id         queue.ID
	details    []byte
	form       uint64
	content    []byte
	size       int // of the encoding
}

func driftOf(f *queue.Finish) int64 {
	return time.Duration(f.FinishedAt.UnixNano() - int64(f.Clock)).Milliseconds()
}

// clock is finishedAt on the broker's clock, which never steps.
func (r *row) clock() queue.Time { return queue.Time(r.finishedAt - r.drift*int64(time.Millisecond)) }

func (r *row) appendTo(p []byte) []byte {
	p = binary.AppendVarint(binary.AppendUvarint(p, r.number), r.drift)
	p = le.AppendUint64(le.AppendUint64(p, uint64(r.finishedAt)), uint64(r.id))
	p = binary.AppendUvarint(appendText(p, r.details), r.form)
	return appendText(p, r.content)
}

// appendRows takes a block apart. The rows point into it.
func appendRows(rows []row, block []byte) ([]row, error) {
	for d := (decoder{rest: block}); len(d.rest) > 0; {
		before := len(d.rest)
		r := row{
			number: d.number(), drift: d.signed(), finishedAt: int64(d.fixed()), id: queue.ID(d.fixed()),
			details: d.bytes(), form: d.number(), content: d.bytes(),
		}
		if d.err != nil || r.form > withBody {
			return rows, errMalformed
		}
		r.size = before - len(d.rest)
		rows = append(rows, r)
	}
	return rows, nil
}

func (r *row) isInLog() bool { return r.form == inLog || r.form == inLogBody }

func (d *decoder) extent() queue.Extent {
	return queue.Extent{Position: d.number(), Size: uint32(d.number())}
}

func (r *row) record() queue.Extent { return new(decoder{rest: r.content}).extent() }

func appendUnread(p []byte, unread *queue.ErrorRecords) []byte {
	if unread.Any() {
		p = appendNumbers(p, unread.Last.Position, uint64(unread.Last.Size))
	}
	for _, at := range unread.Tries {
		p = appendNumbers(p, at.Position, uint64(at.Size))
	}
	return p
}

// unread returns the errors of a row that is in the log.
func (r *row) unread() (unread queue.ErrorRecords) {
	d := decoder{rest: r.content}
	if d.extent(); len(d.rest) > 0 {
		unread.Last = d.extent()
	}
	for len(d.rest) > 0 {
		unread.Tries = append(unread.Tries, d.extent())
	}
	return unread
}

// weight is what a row counts against history_max_bytes. Until it is in a file, that is an estimate.
func (r *row) weight() int64 {
	weight := r.size + indexShare
	if r.form == inLogBody {
		weight += int(r.record().Size)
	}
	if r.isInLog() {
		weight += int(r.unread().Last.Size)
	}
	return int64(weight)
}

// appendTerms appends the hashes under which an index lists the row.
func (r *row) appendTerms(terms []uint32) []uint32 {
	if r.id != 0 {
		terms = append(terms, idTerm(r.id))
	}
	if r.form >= withoutBody {
		d := decoder{rest: r.content}
		for range 2 { // the key and the unique value
			if text := d.bytes(); len(text) > 0 {
				terms = append(terms, textTerm(text))
			}
		}
	}
	return terms
}

const goldenRatio = 0x9e3779b97f4a7c15

func idTerm(id queue.ID) uint32   { return uint32(uint64(id) * goldenRatio >> 32) }
func textTerm(text []byte) uint32 { return idTerm(queue.ID(crc32.Checksum(text, castagnoli))) }

func appendDetails(p []byte, f *queue.Finish) []byte {
	p = binary.AppendUvarint(appendText(p, f.Outcome), uint64(f.Purged))
	if f.ID == 0 {
		return p
	}
	end := f.FinishedAt.UnixNano()
	p = binary.AppendUvarint(binary.AppendVarint(p, int64(f.Priority)), uint64(f.Attempts))
	p = binary.AppendVarint(p, end-f.ArrivedAt.UnixNano())
	p = appendText(appendText(appendText(p, f.LastError), f.Source), f.Result)
	p = binary.AppendUvarint(p, uint64(len(f.Tries)))
	for i := range f.Tries {
		t := &f.Tries[i]
		p = binary.AppendUvarint(p, uint64(t.Attempt))
		p = binary.AppendVarint(binary.AppendVarint(p, end-t.Started.UnixNano()), int64(t.Took))
		p = appendText(appendText(appendText(p, t.Ending), t.Worker), t.Error)
	}
	return p
}

func appendContent(p []byte, m *queue.Message, body bool) []byte {
	p = appendText(appendText(appendText(p, m.Key), m.Unique), m.Group)
	p = le.AppendUint64(p, uint64(m.SentAt.UnixNano()))
	if body {
		return append(appendAttributes(appendAttributes(p, m.System), m.Attributes), m.Body...)
	}
	for i := range m.System {
		if m.System[i].Name == ReplayOf {
			return appendAttributes(p, m.System[i:i+1])
		}
	}
	return appendAttributes(p, nil)
}

func appendAttributes(p []byte, list []queue.Attribute) []byte {
	p = binary.AppendUvarint(p, uint64(len(list)))
	for _, a := range list {
		p = appendText(appendText(appendText(p, a.Name), a.Type), a.Value)
	}
	return p
}

// entry decodes the rest of the row. The result's bytes point into it.
func (r *row) entry(queueNumber uint64) (Entry, error) {
	var e Entry
	d := decoder{rest: r.details}
	e.Queue, e.Entry, e.ID, e.FinishedAt, e.Clock = queueNumber, r.number, r.id, time.Unix(0, r.finishedAt), r.clock()
	if e.Outcome, e.Purged = d.text(), int(d.number()); r.id == 0 {
		return e, d.err
	}
	e.Priority, e.Attempts, e.ArrivedAt = int(d.signed()), uint32(d.number()), time.Unix(0, r.finishedAt-d.signed())
	e.LastError, e.Source, e.Result = d.text(), d.text(), d.text()
	for range d.count() {
		e.Tries = append(e.Tries, queue.Try{
			Attempt: uint32(d.number()), Started: time.Unix(0, r.finishedAt-d.signed()), Took: time.Duration(d.signed()),
			Ending: d.text(), Worker: d.text(), Error: d.text(),
		})
	}
	if r.form < withoutBody || d.err != nil {
		return e, d.err
	}
	d.rest = r.content
	e.Key, e.Unique, e.Group, e.SentAt, e.System = d.text(), d.text(), d.text(), time.Unix(0, int64(d.fixed())), d.attributes()
	if r.form == withBody {
		e.WithBody, e.Attributes = true, d.attributes()
		e.Body = d.rest
	}
	return e, d.err
}
