package nsq_test

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nsqio/go-nsq"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
)

func TestGoNSQOverEveryTransport(t *testing.T) {
	t.Parallel()
	cert, key := certificate(t)
	b := harness.Start(t, "--nsq-tls-cert", cert, "--nsq-tls-key", key, "--key", "id:secret")
	secure := []any{"tls_v1", true, "tls_root_ca_file", cert}
	noise := make([]byte, 1<<20)
	must(rand.Read(noise))
	for topic, options := range map[string][]any{
		"plain": nil, "snappy": {"snappy", true}, "deflate": {"deflate", true, "deflate_level", 9},
		"tls": secure, "tls-snappy": append(secure, "snappy", true), "tls-deflate": append(secure, "deflate", true),
	} {
		t.Run(topic, func(t *testing.T) {
			options = append(slices.Clip(options), "auth_secret", "id:secret")
			p := newProducer(t, b, options...)
			for range 50 { // enough for a plain connection to move to the event loop
				check(p.Publish(topic+"-busy", []byte("x")))
			}
			check(p.Publish(topic, noise))
			check(p.MultiPublish(topic, [][]byte{[]byte("requeued"), []byte("touched")}))
			c := newConsumer(t, topic, "c", options...)
			check(c.ConnectToNSQLookupd(b.NSQHTTP))
			c.expect(string(noise), 1).Finish()
			requeued, touched := c.expect("requeued", 1), c.expect("touched", 1)
			touched.Touch()
			touched.Finish()
			requeued.RequeueWithoutBackoff(time.Millisecond)
			c.expect("requeued", 2).Finish()
			check(p.DeferredPublish(topic, time.Millisecond, []byte("deferred")))
			last := c.expect("deferred", 1)
			c.Stop()
			last.Finish()
			<-c.StopChan
			awaitQueue(t, native(t, b, "id:secret").Queue(topic+":c"), isEmpty)
		})
	}
	if err := newProducer(t, b, "auth_secret", "id:wrong").Publish("t", []byte("x")); err == nil || !strings.Contains(err.Error(), "E_AUTH_FAILED") {
		t.Errorf("a wrong secret gets %v", err)
	}
}

func TestRequiredTLS(t *testing.T) {
	t.Parallel()
	cert, key := certificate(t)
	https := harness.Address(t)
	b := harness.Start(t, "--nsq-tls-cert", cert, "--nsq-tls-key", key, "--nsq-tls-client-auth-policy", "require", "--nsq-https", https)
	secure := []any{"tls_v1", true, "tls_root_ca_file", cert}
	for _, options := range [][]any{nil, secure} {
		if newProducer(t, b, options...).Publish("t", []byte("x")) == nil {
			t.Errorf("a producer with %v got in", options)
		}
	}
	check(newProducer(t, b, append(secure, "tls_cert", cert, "tls_key", key)...).Publish("t", []byte("x")))

	_, port, _ := strings.Cut(https, ":")
	if got := read(http.Get("http://" + b.NSQHTTP + "/ping")); got != `403 {"message":"TLS_REQUIRED","https_port":`+port+`}` {
		t.Errorf("plain HTTP gets %s", got)
	}
	trust := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{must(tls.LoadX509KeyPair(cert, key))}}
	trust.RootCAs.AppendCertsFromPEM(must(os.ReadFile(cert)))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: trust}}
	if got := read(client.Get("https://" + https + "/stats?format=json")); !strings.Contains(got, `"tls_version":"TLS1.`) {
		t.Errorf("HTTPS gets %s", got)
	}
}

func read(response *http.Response, err error) string {
	check(err)
	defer response.Body.Close()
	return fmt.Sprintf("%d %s", response.StatusCode, must(io.ReadAll(response.Body)))
}

func TestMessagesCrossBetweenTheFronts(t *testing.T) {
	t.Parallel()
	b := harness.Start(t)
	client, p := native(t, b, ""), newProducer(t, b)
	sqs := func(action, fields string) string {
		body := strings.NewReader(`{"QueueUrl":"` + b.URL + `/000000000000/t:c",` + fields + `}`)
		request := must(http.NewRequest(http.MethodPost, b.URL, body))
		request.Header = http.Header{"Content-Type": {"application/x-amz-json-1.0"}, "X-Amz-Target": {"AmazonSQS." + action}}
		return read(http.DefaultClient.Do(request))
	}
	c := consume(t, b, "t", "c")
	awaitQueue(t, client.Queue("t:c"), isEmpty)
	must(client.Topic("t").Send(t.Context(), vowq.Message{Body: []byte("from v1")}))
	c.expect("from v1", 1).Finish()
	if got := sqs("SendMessage", `"MessageBody":"from SQS"`); !strings.HasPrefix(got, "200") {
		t.Fatal(got)
	}
	c.expect("from SQS", 1).Finish()
	c.Stop()
	<-c.StopChan

	check(p.Publish("t", []byte("to SQS")))
	if got := sqs("ReceiveMessage", `"VisibilityTimeout":600`); !strings.Contains(got, `"Body":"to SQS"`) {
		t.Errorf("SQS receives %s", got)
	}
	check(p.Publish("t", []byte("to v1")))
	if got := must(client.Queue("t:c").Receive(t.Context(), vowq.ReceiveOptions{})); len(got) != 1 || string(got[0].Body) != "to v1" {
		t.Errorf("/v1 receives %+v", got)
	}
}

func TestAStopAmidPublishesKeepsEveryOK(t *testing.T) {
	t.Parallel()
	b := harness.Start(t)
	p, answers := newProducer(t, b), make(chan *nsq.ProducerTransaction, 5000)
	check(p.Publish("t", []byte("first")))
	for range cap(answers) {
		check(p.PublishAsync("t", []byte("x"), answers))
	}
	b.Stop()
	answered := 1
	for range cap(answers) {
		if (<-answers).Error == nil {
			answered++
		}
	}
	b.Restart()
	c := consume(t, b, "t", "c")
	for range answered {
		c.next().Finish()
	}
}
