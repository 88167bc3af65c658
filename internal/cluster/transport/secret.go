package transport

import (
	"crypto/ed25519"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"math/big"
	"time"
)

const (
	// MinSecretSize is the length of the shortest secret, in bytes.
	MinSecretSize = 16
	// keyRounds slows the guessing of a poor secret from the public key, which
	// anyone who connects can see.
	keyRounds = 100_000
	// protocol names this version of what nodes say to each other.
	protocol = "vowq-peer/1"
	peerName = "peer.vowq.invalid"
)

var errWrongSecret = errors.New("it does not have the same peer secret")

// A proof says which secret a node has shown that it has. It is that secret's public key.
type proof string

func proofOf(certificate *x509.Certificate) proof { return proof(certificate.RawSubjectPublicKeyInfo) }

// SetSecrets holds for later connections, and [TCP.CutOff] applies it to the open ones. This node proves
// that it has secret, and lets in a node that proves either that or also, which may be nil.
func (t *TCP) SetSecrets(secret, also []byte) error {
	config, err := tlsFromSecret(secret)
	if err != nil {
		return err
	}
	accepted := []proof{proofOf(config.Certificates[0].Leaf)}
	if also != nil {
		other, err := tlsFromSecret(also)
		if err != nil {
			return err
		}
		config.RootCAs.AddCert(other.Certificates[0].Leaf) // ClientCAs is the same pool
		accepted = append(accepted, proofOf(other.Certificates[0].Leaf))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.accepted = accepted
	t.tls.Store(config)
	return nil
}

// tlsFromSecret returns the settings of both ends of a peer connection: TLS 1.3,
// in which each end must hold the one key that follows from the secret.
func tlsFromSecret(secret []byte) (*tls.Config, error) {
	seed, err := pbkdf2.Key(sha256.New, string(secret), []byte("vowq peer key"), keyRounds, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		DNSNames:     []string{peerName},
		NotBefore:    time.Unix(0, 0), // no clock, however wrong, parts a cluster
		NotAfter:     time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC),
		KeyUsage:     x509.KeyUsageDigitalSignature,
		ExtKeyUsage:  []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key, Leaf: certificate}},
		RootCAs:      trusted, ServerName: peerName,
		ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
		NextProtos:             []string{protocol},
		SessionTicketsDisabled: true,
	}, nil
}
