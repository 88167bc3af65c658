package broker

import (
	"sync/atomic"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/signing"
)

type signerCache struct {
	committed atomic.Pointer[signing.Signer]
	making    chan struct{} // holds a token while a key is made
}

// Signer returns what signs SNS's envelopes, and makes its key at the first call.
// That succeeds on a full disk too, since receives need it. In format 1 it fails
// with [queue.ErrOldFormat].
func (b *Broker) Signer() (*signing.Signer, error) {
	if s := b.signer.committed.Load(); s != nil {
		return s, nil
	}
	b.signer.making <- struct{}{}
	defer func() { <-b.signer.making }()
	if s, err := b.ExistingSigner(); s != nil || err != nil {
		return s, err
	}
	key, err := signing.NewKey()
	if err == nil {
		_, err = ask(b, anyRoom, func(d *queue.Decider) (string, error) { return d.OfferSigningKey(key) })
	}
	if err != nil {
		return nil, err
	}
	return b.ExistingSigner()
}

// ExistingSigner is Signer, but returns nil if there is no key yet.
func (b *Broker) ExistingSigner() (*signing.Signer, error) {
	if s := b.signer.committed.Load(); s != nil {
		return s, nil
	}
	var key string
	commit, err := b.submit(anyRoom, func(d *queue.Decider) (err error) {
		key, err = d.SigningKey()
		return err
	})
	if err != nil || key == "" {
		return nil, err
	}
	if err := commit.Wait(); err != nil { // a crash must not take back a key that has signed
		return nil, err
	}
	s, err := signing.Open(key)
	if err != nil {
		return nil, err
	}
	b.signer.committed.CompareAndSwap(nil, s)
	return b.signer.committed.Load(), nil
}
