package console_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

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

// configured gives the flags for a config file.
func configured(t *testing.T, text string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "vowq.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{"--config", path}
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

func (b *broker) sendAll(queue string, count int, format string) {
	b.t.Helper()
	messages := make([]object, count)
	for i := range messages {
		messages[i] = object{"body": fmt.Sprintf(format, i)}
	}
	b.call(http.MethodPost, "queues/"+queue+"/batch", object{"messages": messages}, nil)
}

// createAll makes many queues, and subscribes each to the topic if one is named.
func (b *broker) createAll(count int, format, topic string) {
	b.t.Helper()
	var creators errgroup.Group
	creators.SetLimit(64)
	for i := range count {
		creators.Go(func() error {
			name := fmt.Sprintf(format, i)
			if err := b.try(http.MethodPut, "queues/"+name, nil, nil); err != nil || topic == "" {
				return err
			}
			return b.try(http.MethodPut, "topics/"+topic+"/subscriptions/"+name, nil, nil)
		})
	}
	if err := creators.Wait(); err != nil {
		b.t.Fatal(err)
	}
}

func (b *broker) peek(queue string) []wire.Delivery {
	b.t.Helper()
	var page wire.Peeked
	b.call(http.MethodGet, "queues/"+queue+"/messages", nil, &page)
	return page.Messages
}

// holds checks the bodies in a queue.
func (b *broker) holds(queue string, want ...string) {
	b.t.Helper()
	var got []string
	for _, m := range b.peek(queue) {
		got = append(got, *m.Body)
	}
	if !slices.Equal(got, want) {
		b.t.Fatalf("%s holds %q, want %q", queue, got, want)
	}
}

// reject sends a message, and has its first attempt give up on it.
func (b *broker) reject(queue, body, why string) {
	b.t.Helper()
	b.send("queues/"+queue, object{"body": body})
	b.call(http.MethodPost, "queues/"+queue+"/reject", wire.Rejection{Receipts: b.receive(queue), Error: why}, nil)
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
	if b.call(http.MethodPost, "queues/"+queue+"/receive?wait=20s&worker=mailer-1", nil, &received); len(received.Messages) != 1 {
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
