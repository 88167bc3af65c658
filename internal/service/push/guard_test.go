package push

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
)

// dialsOf returns what the guard would dial for a host that resolves to answer. Its dialer connects to nothing.
func dialsOf(host, answer, allow string) string {
	var dialled []string
	g := guard{Options{
		Resolve: func(context.Context, string, string) (found []netip.Addr, _ error) {
			for text := range strings.FieldsSeq(answer) {
				found = append(found, netip.MustParseAddr(text))
			}
			return found, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			dialled = append(dialled, address)
			return nil, errors.New("refused")
		},
	}}
	for text := range strings.FieldsSeq(allow) {
		g.Allow = append(g.Allow, netip.MustParsePrefix(text))
	}
	if _, err := g.dial(context.Background(), "tcp", net.JoinHostPort(host, "80")); err == nil {
		return "no error"
	}
	return strings.Join(dialled, " ")
}

func TestOnlyPublicAddressesAreDialled(t *testing.T) {
	const private = `0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 100.100.100.200 127.0.0.1 127.9.9.9 168.63.129.16 169.254.169.254 172.16.0.1 172.31.255.255
		192.0.0.192 192.0.2.1 192.88.99.1 192.168.1.1 198.18.0.1 198.51.100.1 203.0.113.1 224.0.0.1 240.0.0.1 255.255.255.255
		:: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 100::1 2001:db8::1 2001:db8::1%eth0 3fff::1 5f00::1
		::ffff:127.0.0.1 ::ffff:169.254.169.254 ::127.0.0.1 ::8.8.8.8 ::ffff:0:10.0.0.1
		64:ff9b::10.0.0.1 64:ff9b::169.254.169.254 64:ff9b::127.0.0.1%eth0 64:ff9b:1::8.8.8.8 2002:7f00:1:: 2002:a9fe:a9fe::1 2001:0:808:808::f5ff:fffe`
	for address := range strings.FieldsSeq(private) {
		equal(t, "dials of "+address, dialsOf(address, "", ""), "")
		equal(t, "dials of a name for "+address, dialsOf("example.com", address, ""), "")
	}
	for address := range strings.FieldsSeq("8.8.8.8 100.128.0.1 172.32.0.1 223.255.255.255 2606:4700::1 64:ff9b::808:808 2002:808:808::1") {
		equal(t, "dials", dialsOf(address, "", ""), net.JoinHostPort(address, "80"))
	}
	equal(t, "mixed", dialsOf("example.com", "10.0.0.1 ::ffff:8.8.8.8 ::1", ""), "8.8.8.8:80")
	equal(t, "a number that the resolver reads", dialsOf("2130706433", "127.0.0.1", ""), "")
	equal(t, "many", dialsOf("example.com", "2606::1 2606::2 2606::3 2606::4 8.8.8.8", ""), "[2606::1]:80 8.8.8.8:80 [2606::3]:80 [2606::4]:80")
}

func TestAllowOpensOnlyItsRange(t *testing.T) {
	equal(t, "dials", dialsOf("example.com", "10.2.0.1 ::ffff:10.1.0.1 64:ff9b::10.1.0.1 ::1 fd00::1 127.0.0.1", "10.1.0.0/16 fd00::/8"), "10.1.0.1:80 [fd00::1]:80")
}

func TestANameIsJudgedAtEveryDialAndProxiesAreIgnored(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://8.8.4.4:3128")
	withRig(t, queue.Settings{PushURL: hook, Backoff: time.Hour}, func(r *rig) {
		r.stop(0)
		lookups := 0
		r.options.Resolve = func(context.Context, string, string) ([]netip.Addr, error) {
			lookups++
			return []netip.Addr{netip.MustParseAddr([]string{"127.0.0.1", "8.8.8.8"}[lookups%2])}, nil
		}
		r.startService()
		r.handle(answer(200, "Connection", "close"))
		r.send(queue.Message{})
		r.pass(time.Second)
		r.send(queue.Message{})
		m := r.only("q")
		equal(r, "dials", fmt.Sprint(read(r, &r.dialled)), "[8.8.8.8:80]")
		equal(r, "error", m.LastError, "no connection: example.com has no public address; `vowq serve --push-allow CIDR` opens private ones")
	})
}

func TestABadCertificateOrAStalledHandshakeCostsOnlyItsOwnGroup(t *testing.T) {
	selfSigned := httptest.NewUnstartedServer(http.NotFoundHandler())
	selfSigned.Config.ErrorLog = log.New(io.Discard, "", 0)
	selfSigned.StartTLS()
	selfSigned.Close()
	withRig(t, queue.Settings{}, func(r *rig) {
		r.stop(0)
		r.options.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			ours, theirs := net.Pipe()
			switch {
			case strings.HasSuffix(address, ":443"):
				go func() {
					_ = tls.Server(theirs, selfSigned.TLS).Handshake() // the client refuses it
					theirs.Close()
				}()
			case strings.HasSuffix(address, ":80"):
				return r.dial(ctx, network, address)
			}
			return ours, nil
		}
		r.startService()
		r.ownURL("well")
		r.override("bad", queue.GroupOverride{PushURL: "https://example.com/"})
		r.override("stalled", queue.GroupOverride{PushURL: "https://example.com:8443/"})
		for _, group := range []string{"bad", "stalled", "well"} {
			r.send(messages(100, group)...)
		}
		r.pass(2 * time.Second)
		equal(r, "deleted", r.info().Deleted, 100)
		r.pass(time.Minute)
		for group, want := range map[string]string{"bad": "x509: ", "stalled": "TLS handshake timeout"} {
			if state := r.group(group).Push; state.State != queue.EndpointProbing || !strings.Contains(state.LastError, want) {
				r.Errorf("%s: %+v", group, state)
			}
		}
	})
}
