// Package signing makes and uses the RSA key that signs SNS's envelopes, and the
// certificate by which receivers check them.
package signing

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	_ "crypto/sha1" // for SNS's SignatureVersion 1
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const keyBits = 2048

// remembered is how many signatures a Signer keeps, at about 500 bytes each. One
// takes a millisecond to make, and every copy of a published message needs the same.
const remembered = 1 << 15

// NewKey returns a private key and its self-signed certificate, as two blocks of PEM.
func NewKey() (string, error) {
	key, err := rsa.GenerateKey(rand.Reader, keyBits)
	if err != nil {
		return "", err
	}
	// It is valid at any time, so that neither a wrong clock nor its age stops a
	// receiver. RFC 5280 gives this end to a certificate that does not expire.
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "vowq SNS"}, KeyUsage: x509.KeyUsageDigitalSignature,
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return "", err
	}
	private := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	return string(private) + string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})), nil
}

// A Signer may be used from any number of goroutines.
type Signer struct {
	Certificate []byte // as PEM
	Fingerprint string // tells it from other certificates

	key        crypto.Signer
	signatures *lru.Cache[string, func() ([]byte, error)] // by digest
	// working holds a token for each signature that is being made. One core is left
	// out, or in a flood every other call would wait behind all who sign.
	working chan struct{}
}

// Open takes what [NewKey] returned.
func Open(text string) (*Signer, error) {
	private, rest := pem.Decode([]byte(text))
	certificate, _ := pem.Decode(rest)
	if private == nil || certificate == nil {
		return nil, errors.New("the signing key is not two blocks of PEM")
	}
	key, err := x509.ParsePKCS1PrivateKey(private.Bytes)
	if err != nil {
		return nil, fmt.Errorf("the signing key: %w", err)
	}
	sum := sha256.Sum256(certificate.Bytes)
	s := &Signer{Certificate: pem.EncodeToMemory(certificate), Fingerprint: hex.EncodeToString(sum[:16]), key: key}
	s.working = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)-1))
	s.signatures, err = lru.New[string, func() ([]byte, error)](remembered)
	return s, err
}

// Sign returns the PKCS #1 v1.5 signature of text, which the caller must not change.
// Equal texts have equal signatures, so callers who come together share the work.
func (s *Signer) Sign(hash crypto.Hash, text []byte) ([]byte, error) {
	hasher := hash.New()
	_, _ = hasher.Write(text) // a hash takes every write
	digest := hasher.Sum(nil)
	sign := sync.OnceValues(func() ([]byte, error) {
		s.working <- struct{}{}
		defer func() { <-s.working }()
		return s.key.Sign(nil, digest, hash)
	})
	if earlier, found, _ := s.signatures.PeekOrAdd(string(digest), sign); found {
		sign = earlier
	}
	return sign()
}
