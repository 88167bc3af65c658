package queue

import (
	"cmp"
	"slices"
)

// A keyTable holds a queue's keys in the order of their use, in some 35 bytes
// each. Each use has a serial number. Pages never change once they are full,
// and the rest is copied on write, so a clone costs nothing.
type keyTable struct {
	pages       index[uint64, uint64, keyPage] // the full ones, by serial / keyPageSize
	open        keyPage
	byTag       set[uint32, uint32] // the start of a digest, and the low half of its serial
	superseded  set[uint64, uint64] // serials whose key was forgotten out of turn
	first, next uint64              // serials
	last        keyUse
	oldest      Time // of the first use
	size        int
	unsorted    bool // as in a checkpoint of format 1; see sort
}

type keyPage struct {
	digests []digest
	uses    writer // each as its difference from the one before
}

const keyPageSize = 64

func (d digest) tag() uint32 { return uint32(d.high >> 32) }

func (t *keyTable) pageOf(serial uint64) keyPage {
	if serial/keyPageSize == t.next/keyPageSize {
		return t.open
	}
	page, _ := t.pages.get(serial/keyPageSize, 0)
	return page
}

func (t *keyTable) serialOf(key digest) (serial uint64, found bool) {
	for tag, low := range t.byTag.from(key.tag(), 0).keys {
		if tag != key.tag() {
			break
		}
		if serial = t.first + uint64(low-uint32(t.first)); t.pageOf(serial).digests[serial%keyPageSize] == key {
			return serial, true
		}
	}
	return 0, false
}

func (t *keyTable) get(key digest) (use keyUse, found bool) {
	serial, found := t.serialOf(key)
	if found {
		t.from(serial, func(_ uint64, _ digest, its keyUse) bool { use = its; return false })
	}
	return use, found
}

// from visits the uses from a serial on, until visit returns false.
func (t *keyTable) from(first uint64, visit func(serial uint64, key digest, use keyUse) bool) {
	for serial := first - first%keyPageSize; serial < t.next; {
		page := t.pageOf(serial)
		r, use := reader{rest: page.uses}, keyUse{}
		for _, key := range page.digests {
			use = keyUse{use.position + uint64(r.signed()), use.seq + uint64(r.signed()), use.at + Time(r.signed())}
			if serial >= first {
				if _, gone := t.superseded.get(serial, 0); !gone && !visit(serial, key, use) {
					return
				}
			}
			serial++
		}
	}
}

// all is an iterator over the keys, the oldest first.
func (t *keyTable) all(yield func(digest, keyUse) bool) {
	t.from(t.first, func(_ uint64, key digest, use keyUse) bool { return yield(key, use) })
}

func (t *keyTable) put(key digest, use keyUse) {
	t.forget(key)
	t.add(key, use)
}

// add is put for a key that is not there.
func (t *keyTable) add(key digest, use keyUse) {
	if t.size == 0 {
		t.oldest = use.at
	}
	t.unsorted = t.unsorted || use.at < t.last.at
	if len(t.open.digests) == 0 {
		t.last = keyUse{}
	}
	t.open.digests = append(t.open.digests, key)
	t.open.uses.signed(int64(use.position - t.last.position))
	t.open.uses.signed(int64(use.seq - t.last.seq))
	t.open.uses.signed(int64(use.at - t.last.at))
	t.byTag.add(key.tag(), uint32(t.next))
	if t.last, t.next, t.size = use, t.next+1, t.size+1; t.next%keyPageSize == 0 {
		t.pages.put(t.next/keyPageSize-1, 0, keyPage{t.open.digests, slices.Clone(t.open.uses)})
		t.open = keyPage{make([]digest, 0, keyPageSize), make(writer, 0, cap(t.open.uses))}
	}
}

func (t *keyTable) forget(key digest) {
	if serial, found := t.serialOf(key); found {
		t.byTag.take(key.tag(), uint32(serial))
		t.superseded.add(serial, 0)
		if t.size--; serial == t.first || t.size == 0 {
			t.forgetOldest(0)
		}
	}
}

func (t *keyTable) forgetOldest(n uint64) {
	if n >= uint64(t.size) {
		*t = keyTable{}
		return
	}
	t.size -= int(n)
	t.from(t.first, func(serial uint64, key digest, use keyUse) bool {
		if t.first, t.oldest = serial, use.at; n == 0 {
			return false
		}
		t.byTag.take(key.tag(), uint32(serial))
		n--
		return true
	})
	dropBelow(&t.pages, t.first/keyPageSize)
	dropBelow(&t.superseded, t.first)
}

func dropBelow[V any](x *index[uint64, uint64, V], floor uint64) {
	for major, minor, found := x.first(); found != nil && major < floor; major, minor, found = x.first() {
		x.take(major, minor)
	}
}

// sort puts the keys into the order of their use, if they came in another.
func (t *keyTable) sort() {
	if !t.unsorted {
		return
	}
	type usedKey struct {
		key digest
		keyUse
	}
	list := make([]usedKey, 0, t.size)
	for key, use := range t.all {
		list = append(list, usedKey{key, use})
	}
	slices.SortFunc(list, func(a, b usedKey) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.key.high, b.key.high)) })
	*t = keyTable{}
	for _, used := range list {
		t.add(used.key, used.keyUse)
	}
}

// clone returns a copy that another goroutine may walk while t changes. It cannot look keys up.
func (t *keyTable) clone() keyTable {
	return keyTable{pages: t.pages.clone(), open: t.open, superseded: t.superseded.clone(), first: t.first, next: t.next, size: t.size}
}
