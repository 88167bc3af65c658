package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/vowq/vowq/compat/harness"
	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

type object = map[string]any

// A broker is set up and checked through /v1, behind the console's back.
type broker struct {
	*harness.Broker
	t      *testing.T
	client *apiclient.Client
}

// start also marks the test as parallel: most of its time is the console's pauses.
func start(t *testing.T, key string, args ...string) *broker {
	t.Helper()
	t.Parallel()
	if key != "" {
		args = append(args, "--key", key)
	}
	b := &broker{Broker: harness.Start(t, args...), t: t}
	var err error
	if b.client, err = apiclient.New(apiclient.Options{URL: b.URL, Key: key}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.client.Close)
	return b
}

// try takes a path under /v1, with its query.
func (b *broker) try(method, path string, in, out any) error {
	path, rawQuery, _ := strings.Cut(path, "?")
	query, err := url.ParseQuery(rawQuery)
	if err == nil {
		call := apiclient.Call{Method: method, Path: wire.Path(strings.Split(path, "/")...), Query: query, In: in, Out: out}
		_, err = b.client.Do(b.t.Context(), call)
	}
	return err
}

func (b *broker) call(method, path string, in, out any) {
	b.t.Helper()
	if err := b.try(method, path, in, out); err != nil {
		b.t.Fatalf("%s %s: %v", method, path, err)
	}
}

func (b *broker) create(queue string, settings object, bodies ...string) {
	b.t.Helper()
	b.call(http.MethodPut, "queues/"+queue, settings, nil)
	for _, body := range bodies {
		b.send("queues/"+queue, object{"body": body})
	}
}

func (b *broker) send(path string, message object) {
	b.t.Helper()
	b.call(http.MethodPost, path+"/batch", object{"messages": []object{message}}, nil)
}

func (b *broker) info(queue string) (info wire.Info) {
	b.t.Helper()
	b.call(http.MethodGet, "queues/"+queue, nil, &info)
	return info
}

// receive waits for one message and returns its receipt.
func (b *broker) receive(queue string) []string {
	b.t.Helper()
	var received wire.Received
	if b.call(http.MethodPost, "queues/"+queue+"/receive?wait=20s", nil, &received); len(received.Messages) != 1 {
		b.t.Fatalf("%s gave %d messages", queue, len(received.Messages))
	}
	return []string{received.Messages[0].Receipt}
}

// fail has one attempt end in an error.
func (b *broker) fail(queue, why string) {
	b.t.Helper()
	b.call(http.MethodPost, "queues/"+queue+"/release", wire.Release{Receipts: b.receive(queue), Error: why}, nil)
}

// deadLetter fails a message's only attempt, and makes the receive that moves it.
func (b *broker) deadLetter(queue, why string) {
	b.t.Helper()
	b.fail(queue, why)
	b.call(http.MethodPost, "queues/"+queue+"/receive", nil, nil)
}
