package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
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
	case "", "false", "f", "0":
		o.RequireHTTPS = c.ClientAuthPolicy != ""
		o.RequireTLS = o.RequireHTTPS || shared != nil && c.followsServer()
	case "true", "t", "1":
		o.RequireTLS, o.RequireHTTPS = true, true
	case "tcp-https":
		o.RequireTLS = true
	default:
		return fmt.Errorf("--nsq-tls-required is true, false or tcp-https, not %q", c.Required)
	}
	version, knownVersion := tlsVersions[strings.ToLower(c.MinVersion)]
	policy, knownPolicy := clientAuthPolicies[c.ClientAuthPolicy]
	switch {
	case !knownVersion:
		return fmt.Errorf("--nsq-tls-min-version is tls1.0, tls1.1, tls1.2 or tls1.3, not %q", c.MinVersion)
	case !knownPolicy:
		return fmt.Errorf("--nsq-tls-client-auth-policy is require or require-verify, not %q", c.ClientAuthPolicy)
	case (c.Cert == "") != (c.Key == ""):
		return errors.New("--nsq-tls-cert and --nsq-tls-key are given together")
	case c.Cert != "":
		certificate, err := LoadCertificate(c.Cert, c.Key)
		if err != nil {
			return fmt.Errorf("--nsq-tls-cert and --nsq-tls-key: %w", err)
		}
		shared = &tls.Config{Certificates: []tls.Certificate{certificate}}
	case shared == nil:
		return nil
	}
	o.TLS = shared.Clone()
	o.TLS.MinVersion, o.TLS.ClientAuth = version, policy
	if c.RootCAFile != "" {
		o.TLS.ClientCAs = x509.NewCertPool()
		err = addAuthorities(o.TLS.ClientCAs, c.RootCAFile)
	}
	return err
}

// forAuthServers returns nil if the system's authorities are all that is trusted.
func (c *NSQTLSConfig) forAuthServers() (*tls.Config, error) {
	if c.RootCAFile == "" {
		return nil, nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	return &tls.Config{RootCAs: pool, MinVersion: tlsVersions[strings.ToLower(c.MinVersion)]}, addAuthorities(pool, c.RootCAFile)
}

func addAuthorities(pool *x509.CertPool, file string) error {
	text, err := readPEM(file)
	if err != nil {
		return fmt.Errorf("--nsq-tls-root-ca-file: %w", err)
	}
	if !pool.AppendCertsFromPEM(text) {
		return fmt.Errorf("--nsq-tls-root-ca-file %s holds no PEM certificate", file)
	}
	return nil
}
