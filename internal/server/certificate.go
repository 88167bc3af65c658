package server

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"os"
	"sync/atomic"
)

// LoadCertificate reads a certificate with its chain, and checks it against its private key.
func LoadCertificate(certFile, keyFile string) (tls.Certificate, error) {
	chain, err := readPEM(certFile)
	key, badKey := readPEM(keyFile)
	if err = cmp.Or(err, badKey); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(chain, key)
}

// readPEM refuses a file that is cut short. Go's parsers would take the blocks before the cut.
func readPEM(file string) ([]byte, error) {
	text, err := os.ReadFile(file)
	rest := text
	for block, after := pem.Decode(rest); block != nil; block, after = pem.Decode(rest) {
		rest = after
	}
	if bytes.Contains(rest, []byte("-----BEGIN")) {
		return nil, fmt.Errorf("%s ends in the middle of a PEM block", file)
	}
	return text, err
}

// A renewableTLS gives each new connection the latest certificate and authorities.
type renewableTLS struct{ current atomic.Pointer[tls.Config] }

// begin returns the settings for a listener, or nil if first is.
func (r *renewableTLS) begin(first *tls.Config) *tls.Config {
	if first == nil {
		return nil
	}
	first = first.Clone()
	// A resumed session would let a client in whose authority has been removed.
	first.SessionTicketsDisabled = first.ClientCAs != nil
	r.current.Store(first)
	outer := first.Clone()
	outer.GetConfigForClient = func(*tls.ClientHelloInfo) (*tls.Config, error) { return r.current.Load(), nil }
	return outer
}

// renew takes over what from has read. Whether there is TLS, and whether clients are
// checked against the operator's own authorities, stays as it was at the start.
func (r *renewableTLS) renew(from *renewableTLS) {
	next, read := r.current.Load().Clone(), from.current.Load()
	if next == nil || read == nil {
		return
	}
	if next.Certificates = read.Certificates; next.ClientCAs != nil && read.ClientCAs != nil {
		next.ClientCAs = read.ClientCAs
	}
	r.current.Store(next)
}
