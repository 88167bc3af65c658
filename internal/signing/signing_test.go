package signing

import (
	"crypto"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

type countingKey struct {
	crypto.Signer
	uses atomic.Int64
}

func (k *countingKey) Sign(random io.Reader, digest []byte, options crypto.SignerOpts) ([]byte, error) {
	k.uses.Add(1)
	return k.Signer.Sign(random, digest, options)
}

func TestATextIsSignedOnceForAllWhoAsk(t *testing.T) {
	text, err := NewKey()
	if err != nil {
		t.Fatal(err)
	}
	s, err := Open(text)
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(s.Certificate), "PRIVATE") {
		t.Fatal("the certificate holds the key")
	}
	key := &countingKey{Signer: s.key}
	s.key = key
	var askers sync.WaitGroup
	for i := range 100 {
		askers.Go(func() {
			if signature, err := s.Sign([]crypto.Hash{crypto.SHA1, crypto.SHA256}[i%2], []byte("text")); len(signature) != keyBits/8 {
				t.Errorf("a signature of %d bytes, %v", len(signature), err)
			}
		})
	}
	if askers.Wait(); key.uses.Load() != 2 {
		t.Errorf("two digests took %d signings", key.uses.Load())
	}
	if _, err := Open(string(s.Certificate)); err == nil {
		t.Error("a certificate alone passes for a key")
	}
}
