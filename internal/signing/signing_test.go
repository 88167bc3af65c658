package signing

import (
	"crypto"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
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

type heldKey struct {
	crypto.Signer
	uses    atomic.Int64
	release chan struct{}
}

func (k *heldKey) Sign(io.Reader, []byte, crypto.SignerOpts) ([]byte, error) {
	k.uses.Add(1)
	<-k.release
	return nil, nil
}

func TestAFloodOfSignaturesLeavesACoreFree(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	synctest.Test(t, func(t *testing.T) {
		text, _ := NewKey() // Open fails if it has
		s, err := Open(text)
		if err != nil {
			t.Fatal(err)
		}
		key := &heldKey{release: make(chan struct{})}
		s.key = key
		for i := range byte(100) {
			go func() { _, _ = s.Sign(crypto.SHA256, []byte{i}) }()
		}
		synctest.Wait()
		atOnce := key.uses.Load()
		close(key.release)
		if synctest.Wait(); atOnce != 3 || key.uses.Load() != 100 {
			t.Errorf("%d signatures at once on four cores, and %d in all", atOnce, key.uses.Load())
		}
	})
}
