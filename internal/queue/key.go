package queue

import (
	"crypto/sha256"
	"encoding/binary"
)

// A digest stands in for a key or a unique value, so that the state holds no
// text. Its high half is never zero.
type digest struct{ high, low uint64 }

func digestOf(scope, text string) digest {
	var room [128]byte
	scoped := append(binary.AppendUvarint(room[:0], uint64(len(scope))), scope...)
	sum := sha256.Sum256(append(scoped, text...))
	return digest{binary.LittleEndian.Uint64(sum[:]) | 1, binary.LittleEndian.Uint64(sum[8:])}
}

func (w *writer) digest(d digest) {
	w.fixed(d.high)
	w.fixed(d.low)
}

func (r *reader) digest() digest { return digest{r.fixed(), r.fixed()} }

// A keyUse is the send that first brought a key.
type keyUse struct {
	position, seq uint64
	at            Time
}

func (w *writer) keyUse(key digest, use keyUse) {
	w.digest(key)
	w.number(use.position)
	w.number(use.seq)
	w.time(use.at)
}

func (r *reader) keyUse() (digest, keyUse) {
	return r.digest(), keyUse{r.number(), r.number(), r.time()}
}

// keyInUse returns the send that makes another with this key a repeat.
func (q *queue) keyInUse(key digest, now Time) (keyUse, bool) {
	use, found := q.keys.get(key)
	return use, found && now < use.at.Add(q.Settings.KeyWindow)
}

// A send fact holds the keys of its messages. This fact records the key of a send that stored nothing.
var factRememberKey = queueFact(24, 2, (*State).applyRememberKey)

func (d *Decider) rememberKey(q *queue, key digest, use keyUse) {
	d.begin(factRememberKey, q).keyUse(key, use)
	d.apply()
}

func (*State) applyRememberKey(r *reader, q *queue) {
	if key, use := r.keyUse(); r.err == nil {
		q.keys.put(key, use)
	}
}

func (q *queue) keysDue() Time {
	if q.keys.size == 0 {
		return Never
	}
	return soonAfter(q.keys.oldest.Add(q.Settings.KeyWindow))
}

var factForgetKeys = queueFact(14, 1, func(_ *State, r *reader, q *queue) { q.keys.forgetOldest(r.number()) })

func (d *Decider) forgetKeys(q *queue) {
	n := 0
	for _, use := range q.keys.all {
		if n == maxStep || d.Now < use.at.Add(q.Settings.KeyWindow) {
			break
		}
		n++
	}
	d.begin(factForgetKeys, q).count(n)
	d.apply()
}
