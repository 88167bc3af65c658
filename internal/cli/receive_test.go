package cli

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/front/api"
	"github.com/vowq/vowq/internal/wire"
)

func TestAnInterruptedReceiveHandsBackWhatWasOnItsWay(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	broker := api.New(brokertest.New(t), api.Options{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		broker.ServeHTTP(w, r)
		if path.Base(r.URL.Path) == "receive" {
			interrupt() // the answer is still in the server's buffer
		}
	}))
	defer server.Close()
	client, err := vowq.NewClient(vowq.Config{URL: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	q := client.Queue("q")
	if err := q.Create(t.Context(), vowq.Settings{}); err != nil {
		t.Fatal(err)
	}
	if _, err := q.Send(t.Context(), vowq.Message{}); err != nil {
		t.Fatal(err)
	}

	root := newRoot()
	root.SetArgs(strings.Fields("receive q --wait 1m --url " + server.URL))
	if err := root.ExecuteContext(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("the command ended with %v", err)
	}
	again, err := q.Receive(t.Context(), vowq.ReceiveOptions{Wait: wire.MaxWait})
	if err != nil || len(again) != 1 || again[0].Attempts != 1 {
		t.Errorf("got %+v, %v; want the message at its first attempt", again, err)
	}
}
