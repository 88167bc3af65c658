package push

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	// connectTimeout is for resolving and dialling, and again for the TLS handshake.
	connectTimeout = 10 * time.Second
	// maxAddresses is how many of a name's addresses are tried, each with its share of the time.
	maxAddresses = 4

	maxIdleConnections = 2048
	idleTimeout        = 30 * time.Second
)

// newTransport uses no proxy, which would dial in the guard's place. It speaks
// HTTP/1.1, so that no request shares a connection with one that hangs.
func newTransport(options Options) *http.Transport {
	g := &guard{options}
	if g.Resolve == nil {
		g.Resolve = net.DefaultResolver.LookupNetIP
	}
	if g.Dial == nil {
		g.Dial = new(net.Dialer).DialContext
	}
	idle := max(1, min(maxIdleConnections, g.Connections.Limit()/10))
	return &http.Transport{
		DialContext: g.dialCounted, TLSHandshakeTimeout: connectTimeout, DisableCompression: true, MaxResponseHeaderBytes: maxAnswer,
		MaxIdleConns: idle, MaxIdleConnsPerHost: idle, IdleConnTimeout: idleTimeout,
	}
}

// A guard keeps those who can set a URL from reaching into the broker's own network.
type guard struct{ Options }

var errNoDescriptors = errors.New("the broker has as many connections as its limit on open files allows")

func (g *guard) dialCounted(ctx context.Context, network, hostAndPort string) (net.Conn, error) {
	if !g.Connections.Take() {
		return nil, errNoDescriptors
	}
	conn, err := g.dial(ctx, network, hostAndPort)
	if err != nil {
		g.Connections.Give()
		return nil, err
	}
	return &countedConn{conn, sync.OnceFunc(g.Connections.Give)}, nil
}

type countedConn struct {
	net.Conn
	give func()
}

func (c *countedConn) Close() error {
	defer c.give()
	return c.Conn.Close()
}

// dial connects to the very address that it has judged, so a name cannot change its answer in between.
func (g *guard) dial(ctx context.Context, network, hostAndPort string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(hostAndPort)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	addresses, err := g.addressesOf(ctx, host)
	for i, address := range addresses {
		deadline, _ := ctx.Deadline()
		share, cancel := context.WithTimeout(ctx, time.Until(deadline)/time.Duration(len(addresses)-i))
		conn, failure := g.Dial(share, network, net.JoinHostPort(address.String(), port))
		if cancel(); failure == nil {
			return conn, nil
		}
		err = cmp.Or(err, failure)
	}
	return nil, err
}

// addressesOf returns the addresses to try, or an error.
func (g *guard) addressesOf(ctx context.Context, host string) (passed []netip.Addr, err error) {
	literal, err := netip.ParseAddr(host)
	found := []netip.Addr{literal}
	if err != nil {
		if found, err = g.Resolve(ctx, "ip", host); err != nil {
			return nil, err
		}
	}
	for _, address := range found {
		if address = address.Unmap(); g.passes(address) {
			passed = append(passed, address)
		}
	}
	if len(passed) == 0 {
		return nil, fmt.Errorf("%s has no public address; `vowq serve --push-allow CIDR` opens private ones", host)
	}
	// If one IP version has no route, the other comes second at the latest.
	if other := slices.IndexFunc(passed, func(a netip.Addr) bool { return a.Is4() != passed[0].Is4() }); other > 1 {
		passed[1], passed[other] = passed[other], passed[1]
	}
	return passed[:min(len(passed), maxAddresses)], nil
}

func (g *guard) passes(address netip.Addr) bool {
	address = address.WithZone("") // with one it is in no prefix
	return isPublic(address) || within(g.Allow, address)
}

func within(prefixes []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(address) })
}

var (
	globalUnicast = netip.MustParsePrefix("2000::/3")
	nat64         = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour     = netip.MustParsePrefix("2002::/16")

	notPublic = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this host
		netip.MustParsePrefix("10.0.0.0/8"),       // private
		netip.MustParsePrefix("100.64.0.0/10"),    // carriers and clouds
		netip.MustParsePrefix("127.0.0.0/8"),      // loopback
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
		netip.MustParsePrefix("169.254.0.0/16"),   // link-local, with the clouds' metadata
		netip.MustParsePrefix("172.16.0.0/12"),    // private
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),     // documentation
		netip.MustParsePrefix("192.88.99.0/24"),   // 6to4 relays
		netip.MustParsePrefix("192.168.0.0/16"),   // private
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarks
		netip.MustParsePrefix("198.51.100.0/24"),  // documentation
		netip.MustParsePrefix("203.0.113.0/24"),   // documentation
		netip.MustParsePrefix("224.0.0.0/3"),      // multicast, reserved and broadcast
		netip.MustParsePrefix("2001::/23"),        // protocol assignments, with Teredo
		netip.MustParsePrefix("2001:db8::/32"),    // documentation
		netip.MustParsePrefix("3fff::/20"),        // documentation
	}
)

// isPublic judges an IPv6 address that leads to an IPv4 one by that.
func isPublic(address netip.Addr) bool {
	switch b := address.As16(); {
	case nat64.Contains(address):
		address = netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(address):
		address = netip.AddrFrom4([4]byte(b[2:6]))
	}
	return (address.Is4() || globalUnicast.Contains(address)) && !within(notPublic, address)
}
