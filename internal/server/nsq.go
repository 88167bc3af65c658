package server

import (
	"cmp"
	"crypto/tls"
	"net"
	"net/netip"
	"strings"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/nsq"
)

// NSQConfig is the settings of the NSQ front.
type NSQConfig struct {
	// An address that is empty or "off" closes its port. So does a missing
	// certificate for HTTPS. One with a slash, or that starts with @, is a Unix socket.
	TCP, HTTP, HTTPS string
	TLS              NSQTLSConfig
	// Open lets these ports be beyond loopback with no key, as nsqd's are.
	Open bool
	// The server fills in the logger, the guard, the budget, the bound addresses and TLS.
	Options NSQOptions
}

type (
	// NSQOptions are nsqd's settings, under nsqd's names.
	NSQOptions = nsq.Options
	// NSQStatsdOptions say where and how to push nsqd's statsd metrics.
	NSQStatsdOptions = nsq.StatsdOptions
)

// NSQDefaults are those of nsqd.
func NSQDefaults() NSQOptions { return nsq.Defaults() }

// nsqPorts are bound once, and pass what arrives to the current s.fronts.
type nsqPorts struct {
	tcp, http, https net.Listener // nil if closed
	options          nsq.Options
}

func (s *Server) listenNSQ() (err error) {
	config, ports := &s.config.NSQ, &s.nsq
	o := &ports.options
	*o = config.Options
	s.nsqBodies.Limit = maxNSQBodyBytes
	o.Logger, o.Guard, o.Budget = s.logger, s.guard, &s.nsqBodies
	if err := cmp.Or(config.TLS.applyTo(o, s.mainTLS.current.Load()), o.Check()); err != nil {
		return err
	}
	o.TLS = s.nsqTLS.begin(o.TLS)
	authTLS, err := config.TLS.forAuthServers()
	if err != nil {
		return err
	}
	s.authTLS.Store(authTLS)
	o.AuthTLS = s.authTLS.Load
	// With no authority of the operator's own, any public certificate would pass.
	verified := o.TLS != nil && o.TLS.ClientAuth == tls.RequireAndVerifyClientCert && o.TLS.ClientCAs != nil
	if ports.tcp, o.TCPAddress, err = s.listenUnlessOff("--nsq-tcp", config.TCP, verified && o.RequireTLS || len(o.AuthServers) > 0); err != nil {
		return err
	}
	if ports.http, o.HTTPAddress, err = s.listenUnlessOff("--nsq-http", config.HTTP, verified && o.RequireHTTPS); err != nil {
		return err
	}
	if o.TLS != nil {
		if ports.https, o.HTTPSAddress, err = s.listenUnlessOff("--nsq-https", config.HTTPS, verified); err != nil {
			return err
		}
	}
	if ports.tcp != nil {
		s.accept(ports.tcp, s.nsqConnToLeader)
	}
	if ports.http != nil && s.config.TLS != nil && config.TLS.followsServer() {
		s.serveHTTP(tls.NewListener(ports.http, o.TLS), nsqPort, s.toLeader(nsqPort))
	} else if ports.http != nil {
		s.serveHTTP(ports.http, nsqPort, s.toLeader(nsqPort))
	}
	if ports.https != nil {
		s.serveHTTP(tls.NewListener(ports.https, o.TLS), nsqPort, s.toLeader(nsqPort))
	}
	return nil
}

func (s *Server) listenUnlessOff(flag, address string, guarded bool) (net.Listener, netip.AddrPort, error) {
	if address == "" || address == "off" {
		return nil, netip.AddrPort{}, nil
	}
	if strings.Contains(address, "/") || strings.HasPrefix(address, "@") {
		l, err := s.listenUnix(flag, address)
		return l, netip.AddrPort{}, err
	}
	l, err := s.listen(port{flag: flag, address: address, guarded: guarded, mayBeOpen: s.config.NSQ.Open})
	if l == nil {
		return nil, netip.AddrPort{}, err
	}
	bound, err := netip.ParseAddrPort(l.Addr().String())
	return l, bound, err
}

// NSQAddresses returns where the NSQ ports are; empty if closed.
func (s *Server) NSQAddresses() (tcp, http string) {
	if s.nsq.tcp != nil {
		tcp = s.nsq.tcp.Addr().String()
	}
	if s.nsq.http != nil {
		http = s.nsq.http.Addr().String()
	}
	return tcp, http
}

type nsqFront struct{ *nsq.Front }

func (s *Server) newNSQ(b *broker.Broker) (*nsqFront, error) {
	front, err := nsq.New(b, s.nsq.options)
	return &nsqFront{front}, err
}

// close ends the front's connections, after answering what has been committed.
func (f *nsqFront) close() { f.Close() }
