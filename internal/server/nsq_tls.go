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

// followsServer reports whether the server's certificate, if it has one, puts
// NSQ's ports behind TLS like all the others. A certificate of NSQ's own does not lift that.
func (c *NSQTLSConfig) followsServer() bool { return c.Required == "" }

// applyTo falls back on the certificate in shared, which may be nil.
func (c *NSQTLSConfig) applyTo(o *nsq.Options, shared *tls.Config) (err error) {
	switch strings.ToLower(c.Required) {
	case "", "false", "0":
		o.RequireHTTPS = c.ClientAuthPolicy != ""
		o.RequireTLS = o.RequireHTTPS || shared != nil && c.followsServer()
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
	case (c.Cert == "") != (c.Key == ""):
		return errors.New("NSQ's tls-cert and tls-key are given together")
	case c.Cert != "":
		certificate, err := tls.LoadX509KeyPair(c.Cert, c.Key)
		if err != nil {
			return fmt.Errorf("NSQ's tls-cert and tls-key: %w", err)
		}
		shared = &tls.Config{Certificates: []tls.Certificate{certificate}}
	case shared == nil:
		return nil
	}
	o.TLS = shared.Clone()
	o.TLS.MinVersion, o.TLS.ClientAuth = version, policy
	if c.RootCAFile != "" {
		o.TLS.ClientCAs, err = readAuthorities(c.RootCAFile)
	}
	return err
}

func readAuthorities(file string) (*x509.CertPool, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("NSQ's tls-root-ca-file: %w", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("NSQ's tls-root-ca-file %s holds no PEM certificate", file)
	}
	return pool, nil
}
