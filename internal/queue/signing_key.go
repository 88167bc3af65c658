package queue

// The signing key is a text that the rules only keep. It is in the state so that
// every node of a cluster signs SNS's envelopes with the same one.

var factSigningKey = globalFact(43, 2, func(s *State, r *reader) { s.SigningKey = r.text() })

// SigningKey returns the key, which is empty until one has been offered. It
// refuses while the format has no place for one.
func (d *Decider) SigningKey() (string, error) {
	return d.state.SigningKey, d.needFormat(2, "signing an envelope")
}

// OfferSigningKey stores key unless there is one, and returns the one that holds.
func (d *Decider) OfferSigningKey(key string) (string, error) {
	if current, err := d.SigningKey(); current == "" && err == nil {
		d.beginGlobal(factSigningKey).text(key)
		d.apply()
	}
	return d.SigningKey()
}
