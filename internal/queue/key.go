package queue

import (
	"crypto/sha256"
	"encoding/binary"
	"time"
)

// A keyUse is the send that first brought a key.
type keyUse struct {
	position, seq uint64
	at            Time
}

// forgetKeysLate lets one fact forget a second's worth of keys.
const forgetKeysLate = time.Second

// digest stands in for a key or a group, so that the state holds no text. It
// is never zero in its first half.
func digest(scope, text string) pair {
	var room [128]byte
	w := writer(room[:0])
	w.text(scope)
	sum := sha256.Sum256(append(w, text...))
	return pair{binary.LittleEndian.Uint64(sum[:]) | 1, binary.LittleEndian.Uint64(sum[8:])}
}

// keyInUse returns the send that makes another with this key a repeat.
func (q *queue) keyInUse(key pair, now Time) (keyUse, bool) {
	use, found := q.keys.get(key)
	return use, found && now < use.at.Add(q.Settings.KeyWindow)
}

func (q *queue) rememberKey(key pair, use keyUse) {
	if old, found := q.keys.get(key); found {
		q.keyAges.take(pair{uint64(old.at), key.a})
	}
	q.keys.put(key, use)
	q.keyAges.put(pair{uint64(use.at), key.a}, key.b)
}

func (q *queue) forgetOldestKeys(n uint64) {
	for it, found := q.keyAges.first(); found && n > 0; it, found = q.keyAges.first() {
		q.keyAges.take(it.key)
		q.keys.take(pair{it.key.b, it.value})
		n--
	}
}

func (q *queue) keysDue() Time {
	if it, found := q.keyAges.first(); found {
		return Time(it.key.a).Add(q.Settings.KeyWindow + forgetKeysLate)
	}
	return Never
}

func (d *Decider) forgetKeys(q *queue) {
	n := 0
	for it := range q.keyAges.all {
		if n == maxStep || d.Now < Time(it.key.a).Add(q.Settings.KeyWindow) {
			break
		}
		n++
	}
	d.begin(factForgetKeys, q).count(n)
	d.apply()
}
