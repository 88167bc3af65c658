// Package history keeps what has left the queues.
//
// The newest entries are in memory, and point to their records in the log. Before
// a checkpoint lets those records go, the entries are saved to an immutable file.
// A restart or a follower gets the newest entries again by applying the log.
package history

import (
	"errors"
	"io"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store/layout"
	"github.com/vowq/vowq/internal/vfs"
)

const (
	// saveAt is how much memory the unsaved entries take before a checkpoint is due,
	// and maxUnsaved how much before the oldest are dropped.
	saveAt     = 16 << 20
	maxUnsaved = 256 << 20
	// tidyInterval is how often an idle broker removes what has expired.
	tidyInterval = time.Hour
)

// Files are the history's files in a data directory. Any may vanish when space is short.
type Files interface {
	// List returns them by name.
	List() []vfs.Entry
	// Write durably makes a new one, whole or not at all.
	Write(name string, contents func(io.Writer) error) error
	Remove(names ...string) error
}

// A Home is where a Keeper lives.
type Home struct {
	Dir   layout.Dir
	Salt  layout.Salt
	Files Files
	// FileSize is the size up to which files are merged.
	FileSize int64
	// ReadRecord reads from the log. It returns ErrGone if trying again is no use.
	ReadRecord func(p []byte, position uint64) error
	Logger     *slog.Logger
}

// ErrGone is for Home.ReadRecord.
var ErrGone = errors.New("the record is no longer in the log")

// A Keeper is the [queue.Historian] of one state. It is safe for concurrent use.
type Keeper struct {
	folder
	home       Home
	maxUnsaved int

	// Only Open and Save use these.
	nextSerial uint64
	unloaded   []string // files that are damaged, or that a merge has replaced
	failures   int      // of saves, in a row

	mu       sync.Mutex // never held across I/O; guards the rest
	files    []*file
	filed    map[uint64][]*section // by queue, oldest first; replaced, never changed
	version  uint64                // counts those replacements
	unsaved  map[uint64]*unsaved
	memory   int // of the unsaved rows
	dropped  int // blocks, for lack of memory
	erasures []erasure
	erased   uint64 // how many erasures there have been
	savedAt  time.Time
	unread   error // why a file is left out that may be sound
	scratch  []byte
}

// unsaved is the newest rows of one queue.
type unsaved struct {
	closed []block
	open   block
	rows   []byte // of the open block
}

// An erasure is one that the files may not reflect yet.
type erasure struct {
	serial, queue uint64
	entries       []uint64 // ascending
}

// Open finds the files. A damaged one is left out. After any other failure, searches fail until the next save.
func Open(home Home) *Keeper {
	k := &Keeper{folder: folder{home.Dir, home.Salt}, home: home, maxUnsaved: maxUnsaved, unsaved: map[uint64]*unsaved{}, savedAt: time.Now()}
	if err := k.refresh(); err != nil {
		home.Logger.Warn("cannot read a file of the history", "error", err)
	}
	return k
}

// refresh brings the list of files up to date. It returns no error for damage.
func (k *Keeper) refresh() (failure error) {
	known := map[fileID]*file{}
	for _, f := range k.files {
		known[f.id] = f
	}
	var files []*file
	k.unloaded = nil
	for _, found := range k.home.Files.List() {
		number, _, _ := layout.ParsePositionName(found.Name)
		id := fileID(number)
		k.nextSerial = max(k.nextSerial, id.serial()+1)
		f, err := known[id], error(nil)
		if f == nil {
			f, err = k.load(id, found.Size)
		}
		if err != nil {
			if k.unloaded = append(k.unloaded, found.Name); !k.isLoss(err) {
				failure = err
			}
			continue
		}
		k.nextSerial = max(k.nextSerial, f.through+1)
		// A crash can leave both a rewritten file and its sources.
		switch last := len(files) - 1; {
		case last < 0 || files[last].through < id.serial():
			files = append(files, f)
		case files[last].id.serial() == id.serial():
			k.unloaded, files[last] = append(k.unloaded, files[last].id.name()), f
		default:
			k.unloaded = append(k.unloaded, found.Name)
		}
	}
	if !slices.Equal(files, k.files) {
		k.publish(files)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.unread = failure
	return failure
}

// isLoss reports whether err is damage, and logs that.
func (k *Keeper) isLoss(err error) bool {
	damage, damaged := errors.AsType[*layout.DamageError](err)
	if damaged {
		k.home.Logger.Warn("a part of the history is lost", "file", damage.File, "offset", damage.Offset, "reason", damage.Reason)
	}
	return damaged
}

// publish replaces the files, and forgets the unsaved rows that they hold.
func (k *Keeper) publish(files []*file) {
	filed := map[uint64][]*section{}
	for _, f := range files {
		for _, s := range f.sections {
			filed[s.queue] = append(filed[s.queue], s)
		}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.files, k.filed = files, filed
	k.version++
	for number := range k.unsaved {
		k.forget(number, lastOf(filed[number]))
	}
}

func lastOf(sections []*section) uint64 {
	if len(sections) == 0 {
		return 0
	}
	return sections[len(sections)-1].last()
}

// forget drops a queue's closed blocks up to an entry.
func (k *Keeper) forget(queueNumber, through uint64) {
	u := k.unsaved[queueNumber]
	if u == nil {
		return
	}
	n := 0
	for ; n < len(u.closed) && u.closed[n].last <= through; n++ {
		k.memory -= len(u.closed[n].memory.rows)
	}
	if n > 0 {
		u.closed = slices.Clone(u.closed[n:]) // views share the old list
	}
	if len(u.closed) == 0 && len(u.rows) == 0 {
		delete(k.unsaved, queueNumber)
	}
}

// Finished adds an entry.
func (k *Keeper) Finished(f *queue.Finish) {
	k.mu.Lock()
	defer k.mu.Unlock()
	u := k.unsaved[f.Queue]
	if u == nil {
		if f.Entry <= lastOf(k.filed[f.Queue]) { // it was saved for a checkpoint that a crash cut short
			return
		}
		u = &unsaved{}
		k.unsaved[f.Queue] = u
	}
	k.scratch = appendDetails(k.scratch[:0], f)
	r := row{number: f.Entry, drift: driftOf(f), finishedAt: f.FinishedAt.UnixNano(), id: f.ID, details: k.scratch}
	if f.Size > 0 {
		k.scratch = appendUnread(appendNumbers(k.scratch, f.Position, uint64(f.Size)), &f.Unread)
		if r.form, r.content = inLog, k.scratch[len(r.details):]; f.WithBody {
			r.form = inLogBody
		}
	}
	before := len(u.rows)
	u.rows = r.appendTo(u.rows)
	r.size = len(u.rows) - before
	u.open.include(&r)
	if len(u.rows) >= blockSize {
		u.closeBlock()
		u.rows = make([]byte, 0, blockSize+blockSize/32)
	}
	if k.memory += r.size; k.memory > k.maxUnsaved {
		k.shed()
	}
}

func (u *unsaved) closeBlock() {
	if len(u.rows) > 0 {
		u.open.memory = &memoryBlock{rows: u.rows}
		u.closed, u.open, u.rows = append(u.closed, u.open), block{}, nil
	}
}

// shed drops the oldest quarter of each queue's unsaved blocks.
func (k *Keeper) shed() {
	for number, u := range k.unsaved {
		u.closeBlock()
		n := (len(u.closed) + 3) / 4
		k.dropped += n
		k.forget(number, u.closed[n-1].last)
	}
}

// Erased hides entries at once. The next save takes them out of the files.
func (k *Keeper) Erased(queueNumber uint64, entries []uint64) {
	if len(entries) == 0 {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.erased++
	k.erasures = append(k.erasures, erasure{k.erased, queueNumber, slices.Sorted(slices.Values(entries))})
}

// erasedIn returns the erased entries of a queue from first to last, ascending.
func erasedIn(erasures []erasure, queueNumber, first, last uint64) (entries []uint64) {
	for _, e := range erasures {
		if e.queue == queueNumber && e.entries[0] <= last && e.entries[len(e.entries)-1] >= first {
			from, _ := slices.BinarySearch(e.entries, first)
			to, _ := slices.BinarySearch(e.entries, last+1)
			entries = append(entries, e.entries[from:max(from, to)]...)
		}
	}
	slices.Sort(entries)
	return entries
}

func has[T uint64 | int](ascending []T, n T) bool {
	_, found := slices.BinarySearch(ascending, n)
	return found
}

// Wants reports whether the history needs a checkpoint, soon or at once. It
// waits longer beside a large state, which each checkpoint writes anew.
func (k *Keeper) Wants(stateSize int64) (soon, now bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	stale := len(k.files)+len(k.unsaved) > 0 && time.Since(k.savedAt) >= tidyInterval
	return stale || len(k.erasures) > 0 || k.unread != nil, int64(k.memory) >= min(max(saveAt, stateSize/2), maxUnsaved/2)
}

// Bytes returns about how much a queue's history takes, with what has expired and is not removed yet.
func (k *Keeper) Bytes(queueNumber uint64) (bytes int64) {
	for _, s := range k.View(queue.History{Queue: queueNumber}, 0).sections() {
		bytes += s.weight
	}
	return bytes
}

// A recordReader copies the content of rows from the log.
type recordReader struct {
	read            func(p []byte, position uint64) error
	record, content []byte
}

func (c *recordReader) message(at queue.Extent) (queue.Message, error) {
	c.record = slices.Grow(c.record[:0], int(at.Size))[:at.Size]
	if err := c.read(c.record, at.Position); err != nil {
		return queue.Message{}, err
	}
	m, err := queue.DecodeRecord(c.record, at.Position)
	if err != nil {
		return m, ErrGone
	}
	return m, nil
}

// fillErrors writes a row's details anew, with the errors that lay in the log.
func (c *recordReader) fillErrors(r *row, unread *queue.ErrorRecords) error {
	if !unread.Any() {
		return nil
	}
	e, err := r.entry(0)
	if err != nil {
		return err
	}
	err = unread.Read(c.message, &e.LastError, e.Tries)
	r.details = appendDetails(nil, &e.Finish)
	return err
}

// fill gives a row its content, which is good until the next call. With an error the row lacks some of it.
func (c *recordReader) fill(r *row) error {
	if !r.isInLog() {
		return nil
	}
	at, unread := r.record(), r.unread()
	body := r.form == inLogBody
	r.form, r.content = noContent, nil
	lostErrors := c.fillErrors(r, &unread)
	m, err := c.message(at)
	if err != nil {
		return err
	}
	c.content = appendContent(c.content[:0], &m, body)
	if r.form, r.content = withoutBody, c.content; body {
		r.form = withBody
	}
	return lostErrors
}
