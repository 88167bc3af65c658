package transport

import (
	"bytes"
	"crypto/tls"
	"errors"
	"net"
	"testing"
	"time"

	"go.etcd.io/raft/v3/raftpb"
)

// listen returns a transport on a real port, which echoes each call.
func listen(t *testing.T, secret string) *TCP {
	t.Helper()
	tcp, err := Listen(t.Context(), Options{Listen: "127.0.0.1:0", Secret: []byte(secret), OnCall: func(conn net.Conn) {
		var text string
		if ReadJSON(conn, &text) == nil {
			_ = WriteJSON(conn, text) // the caller notices
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(tcp.Close)
	return tcp
}

func TestBothEndsProveTheSecret(t *testing.T) {
	address := listen(t, "the one and only secret").listener.Addr().String()
	friend, stranger := listen(t, "the one and only secret"), listen(t, "the one and only secreT")
	call := func(from *TCP) (answer string, err error) {
		for began := time.Now(); ; {
			var conn net.Conn
			if conn, err = from.Dial(t.Context(), address); err == nil {
				err = errors.Join(WriteJSON(conn, "hello"), ReadJSON(conn, &answer))
				HangUp(conn)
			}
			// On a busy machine, a handshake may take longer than connectTimeout.
			if err == nil || errors.Is(err, errWrongSecret) || time.Since(began) > time.Minute {
				return answer, err
			}
		}
	}
	if answer, err := call(friend); err != nil || answer != "hello" {
		t.Fatalf("with the secret: %q, %v", answer, err)
	}
	if _, err := call(stranger); !errors.Is(err, errWrongSecret) {
		t.Fatalf("with another secret: %v", err)
	}

	// These callers accept the node, so only its own checks can stop them.
	trusting := func(change func(*tls.Config)) *tls.Config {
		config := friend.tls.Load().Clone()
		change(config)
		return config
	}
	for name, config := range map[string]*tls.Config{
		"no key":      trusting(func(c *tls.Config) { c.Certificates = nil }),
		"another key": trusting(func(c *tls.Config) { c.Certificates = stranger.tls.Load().Certificates }),
		"TLS 1.2":     trusting(func(c *tls.Config) { c.MinVersion, c.MaxVersion = tls.VersionTLS12, tls.VersionTLS12 }),
		"no TLS":      nil,
	} {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		if config != nil {
			conn = tls.Client(conn, config)
		}
		_, err = conn.Write([]byte{forCall})
		if errors.Join(err, WriteJSON(conn, "hello"), ReadJSON(conn, new(string))) == nil {
			t.Errorf("a caller with %s was answered", name)
		}
		HangUp(conn)
	}
}

func FuzzPacket(f *testing.F) {
	for _, p := range []Packet{
		{Cluster: 1, From: 2, To: 3, Message: &raftpb.Message{Entries: []*raftpb.Entry{{Data: []byte("facts")}}}},
		{Status: []byte(`{"term":1,"members":[{"name":"a"}]}`)},
	} {
		record, _ := p.Encode(nil)
		f.Add(record)
	}
	f.Add([]byte{0xff, 0xff, 0xff, 0x07})
	f.Fuzz(func(t *testing.T, input []byte) {
		var record bytes.Buffer
		err := readRecord(bytes.NewReader(input), &record, maxPacketSize)
		if record.Cap() > 4*len(input)+4096 {
			t.Fatalf("%d bytes of input took %d of memory", len(input), record.Cap())
		}
		p, bad := DecodePacket(record.Bytes())
		if err != nil || bad != nil {
			return
		}
		once, _ := p.Encode(nil)
		p, err = DecodePacket(once[LengthSize:])
		if twice, _ := p.Encode(nil); err != nil || len(once) < len(twice) {
			t.Fatalf("%x became %x: %v", once, twice, err)
		}
	})
}
