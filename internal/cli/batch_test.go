package cli

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// answers replies with each in turn. An empty one, or none, breaks the connection.
type answers []string

func (a *answers) RoundTrip(*http.Request) (*http.Response, error) {
	var body string
	if len(*a) > 0 {
		body, *a = (*a)[0], (*a)[1:]
	}
	if body == "" {
		return nil, io.ErrUnexpectedEOF
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestARetriedBatchIsCountedHonestly(t *testing.T) {
	const both, one = `{"results": [{"repeat": true}, {"repeat": true}]}`, `{"results": [{"repeat": true}, {}]}`
	for want, replies := range map[string]answers{
		"0 stored, 2 repeats, <nil>":                               {both},
		"2 stored, 0 repeats, <nil>":                               {"", both},
		"1 stored, 1 repeats, <nil>":                               {"", one},
		"0 stored, 0 repeats, 2 messages may or may not be stored": {},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, err := apiclient.New(apiclient.Options{HTTP: &http.Client{Transport: &replies}})
			if err != nil {
				t.Fatal(err)
			}
			sender := batchSender{remote: &remote{Client: client}, path: queues.path("q", "batch")}
			_, err = sender.send(t.Context(), make([]wire.Message, 2))
			if got := fmt.Sprintf("%d stored, %d repeats, %v", sender.stored, sender.repeats, err); !strings.HasPrefix(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}
