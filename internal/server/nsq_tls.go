package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/vowq/vowq/internal/front/nsq"
)

// NSQTLSConfig is nsqd's TLS flags, as they are typed.
type NSQTLSConfig struct {
	Cert, Key, RootCAFile string // files
	Required              string // false, true or tcp-https
	MinVersion            string // tls1.0 to tls1.3
	ClientAuthPolicy      string // require or require-verify
}

var (
	tlsVersions = map[string]uint16{
		"": tls.VersionTLS12, "tls1.0": tls.VersionTLS10, "tls1.1": tls.VersionTLS11, "tls1.2": tls.VersionTLS12, "tls1.3": tls.VersionTLS13,
	}
	clientAuthPolicies = map[string]tls.ClientAuthType{
		"": tls.NoClientCert, "require": tls.RequireAnyClientCert, "require-verify": tls.RequireAndVerifyClientCert,
	}
)

func (c *NSQTLSConfig) applyTo(o *nsq.Options) error {
	switch strings.ToLower(c.Required) {
	case "", "false", "0":
		o.RequireTLS = c.ClientAuthPolicy != ""
		o.RequireHTTPS = o.RequireTLS
	case "true", "1":
		o.RequireTLS, o.RequireHTTPS = true, true
	case "tcp-https":
		o.RequireTLS = true
	default:
		return fmt.Errorf("NSQ's tls-required is true, false or tcp-https, not %q", c.Required)
	}
	version, knownVersion := tlsVersions[strings.ToLower(c.MinVersion)]
	policy, knownPolicy := clientAuthPolicies[c.ClientAuthPolicy]
	switch {
	case !knownVersion:
		return fmt.Errorf("NSQ's tls-min-version is tls1.0, tls1.1, tls1.2 or tls1.3, not %q", c.MinVersion)
	case !knownPolicy:
		return fmt.Errorf("NSQ's tls-client-auth-policy is require or require-verify, not %q", c.ClientAuthPolicy)
	case c.Cert == "" && c.Key == "":
		return nil
	case c.Cert == "" || c.Key == "":
		return errors.New("NSQ's tls-cert and tls-key are given together")
	}
	certificate, err := tls.LoadX509KeyPair(c.Cert, c.Key)
	if err != nil {
		return fmt.Errorf("NSQ's tls-cert and tls-key: %w", err)
	}
	o.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: version, ClientAuth: policy}
	if c.RootCAFile == "" {
		return nil
	}
	authorities, err := os.ReadFile(c.RootCAFile)
	if err != nil {
		return fmt.Errorf("NSQ's tls-root-ca-file: %w", err)
	}
	if o.TLS.ClientCAs = x509.NewCertPool(); !o.TLS.ClientCAs.AppendCertsFromPEM(authorities) {
		return fmt.Errorf("NSQ's tls-root-ca-file %s holds no PEM certificate", c.RootCAFile)
	}
	return nil
}
