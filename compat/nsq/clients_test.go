// Package nsq_test drives the real binary with NSQ's real clients.
package nsq_test

import (
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/nsqio/go-nsq"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

// patience is generous because test machines are busy.
const patience = time.Minute

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// config takes go-nsq's options as pairs of name and value.
func config(options ...any) *nsq.Config {
	c := nsq.NewConfig()
	c.DialTimeout, c.WriteTimeout, c.MaxInFlight = patience, patience, 200
	for i := 0; i < len(options); i += 2 {
		check(c.Set(options[i].(string), options[i+1]))
	}
	return c
}

func newProducer(t *testing.T, b *harness.Broker, options ...any) *nsq.Producer {
	p := must(nsq.NewProducer(b.NSQTCP, config(options...)))
	p.SetLogger(nil, nsq.LogLevelError)
	t.Cleanup(p.Stop)
	return p
}

// A consumer hands its messages to the test, which answers them or not.
type consumer struct {
	*nsq.Consumer
	t        *testing.T
	messages chan *nsq.Message
}

func newConsumer(t *testing.T, topic, channel string, options ...any) *consumer {
	c := &consumer{must(nsq.NewConsumer(topic, channel, config(options...))), t, make(chan *nsq.Message, 10_000)}
	c.SetLogger(nil, nsq.LogLevelError)
	c.AddHandler(nsq.HandlerFunc(func(m *nsq.Message) error {
		m.DisableAutoResponse()
		c.messages <- m
		return nil
	}))
	t.Cleanup(c.Stop)
	return c
}

func consume(t *testing.T, b *harness.Broker, topic, channel string, options ...any) *consumer {
	c := newConsumer(t, topic, channel, options...)
	check(c.ConnectToNSQD(b.NSQTCP))
	return c
}

func (c *consumer) next() *nsq.Message {
	c.t.Helper()
	select {
	case m := <-c.messages:
		return m
	case <-time.After(patience):
		c.t.Fatal("no message came")
		return nil
	}
}

func (c *consumer) expect(body string, attempts uint16) *nsq.Message {
	c.t.Helper()
	m := c.next()
	if string(m.Body) != body || m.Attempts != attempts {
		c.t.Fatalf("got %.40q at attempt %d, want %.40q at attempt %d", m.Body, m.Attempts, body, attempts)
	}
	return m
}

func native(t *testing.T, b *harness.Broker, key string) *vowq.Client {
	client := must(vowq.NewClient(vowq.Config{URL: b.URL, Key: key}))
	t.Cleanup(client.Close)
	return client
}

// awaitQueue is for FIN and SUB, whose effect a client gives no signal of.
func awaitQueue(t *testing.T, q *vowq.Queue, reached func(vowq.Info) bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		info, err := q.Info(t.Context())
		if err == nil && reached(info) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s stays at %+v, %v", q.Name(), info, err)
		}
	}
}

func isEmpty(info vowq.Info) bool { return info.Ready+info.InFlight+info.Delayed == 0 }

// certificate writes one that is good for 127.0.0.1, and its own authority.
func certificate(t *testing.T) (certFile, keyFile string) {
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	write := func(kind string, der []byte) string {
		file := filepath.Join(t.TempDir(), "file.pem")
		check(os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return file
	}
	pair := lender.TLS.Certificates[0]
	return write("CERTIFICATE", pair.Certificate[0]), write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey)))
}
