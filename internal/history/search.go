package history

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// One step of a search ends at the first of these.
const (
	stepEntries = 1000
	stepBytes   = 4 << 20
)

// ErrMoved means that a save has moved what a view pointed to. Take a new view.
var ErrMoved = errors.New("the history was rewritten meanwhile")

// A Query finds the entries that meet all of its conditions.
type Query struct {
	IDs          []queue.ID // any of them
	Key, Unique  string
	Since, Until time.Time // FinishedAt is neither before Since nor after Until; zero is no bound
	OldestFirst  bool
	// WithHidden also finds what the settings no longer keep, as long as it is stored.
	WithHidden bool
	// After is where to go on: a [Page.Next], or the number of the last entry that was used. Zero is the start.
	After uint64
	// Limit is the most entries in a page. It is at most 1,000, and zero means that.
	Limit int
}

// A Page is the outcome of one step of a search. It may be empty and still have a Next.
type Page struct {
	Queue   uint64 // the queue's number
	Newest  uint64 // the number of its newest entry, whether or not that matches
	Entries []Entry
	Next    uint64 // zero if there is no more
}

// A View is one queue's history at one moment.
type View struct {
	keeper   *Keeper
	version  uint64
	history  queue.History
	expired  queue.Time // what finished before this time
	filed    []*section
	closed   []block
	open     block
	erasures []erasure
	unread   error
}

// View is quick. Call it while no fact is being applied.
func (k *Keeper) View(h queue.History, now queue.Time) *View {
	k.mu.Lock()
	defer k.mu.Unlock()
	v := &View{keeper: k, version: k.version, history: h, expired: now.Add(-h.Keep), filed: k.filed[h.Queue], erasures: k.erasures}
	v.unread = k.unread
	if u := k.unsaved[h.Queue]; u != nil {
		if v.closed = u.closed; len(u.rows) > 0 {
			v.open = u.open
			v.open.memory = &memoryBlock{rows: u.rows}
		}
	}
	return v
}

// sections returns them oldest first.
func (v *View) sections() []*section {
	sections := slices.Clone(v.filed)
	if len(v.closed) > 0 {
		sections = append(sections, memorySection(v.history.Queue, v.closed))
	}
	if v.open.memory != nil {
		sections = append(sections, memorySection(v.history.Queue, []block{v.open}))
	}
	return sections
}

func memorySection(queueNumber uint64, blocks []block) *section {
	s := &section{queue: queueNumber, blocks: blocks}
	for i := range blocks {
		s.weight += blocks[i].weight
	}
	return s
}

// floor returns the first entry that the settings keep, apart from expiry.
func (d folder) floor(h queue.History, sections []*section) uint64 {
	room := h.MaxBytes
	for _, s := range slices.Backward(sections) {
		if s.weight <= room {
			room -= s.weight
			continue
		}
		i := len(s.blocks) - 1
		for ; i > 0 && s.blocks[i].weight <= room; i-- {
			room -= s.blocks[i].weight
		}
		rows, _ := d.rows(nil, s, &s.blocks[i]) // whoever reads this block next meets the error too
		for _, r := range slices.Backward(rows) {
			if room -= r.weight(); room < 0 {
				return max(h.From, r.number+1)
			}
		}
		return max(h.From, s.blocks[i].first)
	}
	return h.From
}

// A search is one step.
type search struct {
	*View
	Query
	terms        []uint32 // or none, to look at every block
	kept         bounds
	low, high    uint64 // the entries that are left to look at
	since, until int64
	records      recordReader
	rows         []row
	work         int64
	page         Page
}

// Search takes one bounded step. Damage is logged and passed over.
func (v *View) Search(q Query) (Page, error) {
	h := v.history
	s := &search{View: v, Query: q, since: math.MinInt64, until: math.MaxInt64, page: Page{Queue: h.Queue, Newest: h.Next - 1}}
	if h.Keep == 0 && !q.WithHidden {
		return s.page, nil
	}
	if v.unread != nil {
		return Page{}, v.unread
	}
	sections := v.sections()
	s.prepare(v.keeper.floor(h, sections))
	for i := range sections {
		if err := s.section(sections[s.inOrder(i, len(sections))]); err != nil {
			return Page{}, err
		}
		if s.page.Next != 0 {
			break
		}
	}
	return s.page, nil
}

func (s *search) prepare(floor uint64) {
	s.records.read, s.high = s.keeper.home.ReadRecord, s.history.Next-1
	if s.kept = (bounds{s.history.Keep > 0, floor, s.expired}); !s.WithHidden {
		s.low = floor
	}
	switch {
	case s.After == 0:
	case s.OldestFirst:
		s.low = max(s.low, min(s.After, s.high)+1)
	default:
		s.high = min(s.high, s.After-1)
	}
	if s.Limit <= 0 || s.Limit > stepEntries {
		s.Limit = stepEntries
	}
	if !s.Since.IsZero() {
		s.since = nanoseconds(s.Since)
	}
	if !s.Until.IsZero() {
		s.until = nanoseconds(s.Until)
	}
	switch {
	case len(s.IDs) > 0:
		for _, id := range s.IDs {
			s.terms = append(s.terms, idTerm(id))
		}
	case s.Key != "":
		s.terms = []uint32{textTerm([]byte(s.Key))}
	case s.Unique != "":
		s.terms = []uint32{textTerm([]byte(s.Unique))}
	}
	slices.Sort(s.terms)
}

// nanoseconds is UnixNano, but saturates for a time that is centuries away.
func nanoseconds(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

func (s *search) looksAt(number uint64, clock queue.Time) bool {
	return s.WithHidden || s.kept.keep(number, clock)
}

func (s *search) inOrder(i, n int) int {
	if s.OldestFirst {
		return i
	}
	return n - 1 - i
}

// passed moves the bounds past an entry, and ends the step there if it has done enough.
func (s *search) passed(number uint64) {
	if s.OldestFirst {
		s.low = max(s.low, number+1)
	} else {
		s.high = min(s.high, number-1)
	}
	if len(s.page.Entries) >= s.Limit || s.work >= stepBytes {
		s.page.Next = number
	}
}

// excuse returns nil if the search can go on without what it failed to read.
func (s *search) excuse(err error) error {
	if err == nil {
		return nil
	}
	k := s.keeper
	k.mu.Lock()
	moved := k.version != s.version
	k.mu.Unlock()
	switch {
	case moved:
		return ErrMoved
	case errors.Is(err, ErrGone) || k.isLoss(err):
		return nil
	}
	return err
}

func (s *search) section(of *section) error {
	if of.last() < s.low || of.blocks[0].first > s.high {
		return nil
	}
	var listed []int
	indexed := of.file != nil && len(s.terms) > 0
	if indexed {
		var err error
		listed, err = s.keeper.blocksWith(of, s.terms)
		if indexed = err == nil; indexed && len(listed) == 0 { // without its index, a section is read whole
			return nil
		}
	}
	for n := 0; n < len(of.blocks) && s.page.Next == 0; n++ {
		i := s.inOrder(n, len(of.blocks))
		b := &of.blocks[i]
		if b.last < s.low || b.first > s.high || !s.looksAt(b.last, b.clock) || b.newest < s.since || b.oldest > s.until || indexed && !has(listed, i) {
			continue
		}
		if err := s.block(of, b); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) block(of *section, b *block) (err error) {
	if b.memory != nil && len(s.terms) > 0 {
		if terms, err := s.termsOf(of, b); err != nil {
			return err
		} else if !s.wantsAny(terms) {
			s.passed([]uint64{b.first, b.last}[s.inOrder(1, 2)])
			return nil
		}
	}
	s.rows, err = s.keeper.rows(s.rows, of, b)
	if err = s.excuse(err); err != nil {
		return err
	}
	erased := erasedIn(s.erasures, of.queue, b.first, b.last)
	for n := 0; n < len(s.rows) && s.page.Next == 0; n++ {
		r := &s.rows[s.inOrder(n, len(s.rows))]
		if r.number < s.low || r.number > s.high {
			continue
		}
		s.work += r.weight()
		inTime := s.looksAt(r.number, r.clock()) && r.finishedAt >= s.since && r.finishedAt <= s.until
		if inTime && !has(erased, r.number) && (len(s.IDs) == 0 || slices.Contains(s.IDs, r.id)) {
			if err := s.consider(r); err != nil {
				return err
			}
		}
		s.passed(r.number)
	}
	return nil
}

func (s *search) wantsAny(ascending []uint32) bool {
	return slices.ContainsFunc(s.terms, func(term uint32) bool {
		_, found := slices.BinarySearch(ascending, term)
		return found
	})
}

func (s *search) termsOf(of *section, b *block) (terms []uint32, err error) {
	if known := b.memory.terms.Load(); known != nil {
		return *known, nil
	}
	if s.rows, err = s.keeper.rows(s.rows, of, b); err != nil {
		return nil, err
	}
	for i := range s.rows {
		if err := s.fill(&s.rows[i]); err != nil {
			return nil, err
		}
		terms = s.rows[i].appendTerms(terms)
	}
	slices.Sort(terms)
	b.memory.terms.Store(&terms)
	return terms, nil
}

func (s *search) fill(r *row) error {
	if r.isInLog() {
		s.work += int64(r.record().Size)
	}
	return s.excuse(s.records.fill(r))
}

func (s *search) consider(r *row) error {
	borrowed := r.isInLog()
	if err := s.fill(r); err != nil {
		return err
	}
	d := decoder{rest: r.content}
	if key, unique := d.bytes(), d.bytes(); s.Key != "" && s.Key != string(key) || s.Unique != "" && s.Unique != string(unique) {
		return nil
	}
	if borrowed {
		r.content = slices.Clone(r.content)
	}
	e, err := r.entry(s.history.Queue)
	if e.Hidden = !s.kept.keep(r.number, r.clock()); err == nil {
		s.page.Entries = append(s.page.Entries, e)
	}
	return err
}
