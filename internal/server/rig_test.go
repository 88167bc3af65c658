package server

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// onDisk fills in what a test's server needs.
func onDisk(disk *vfs.Mem, config Config) Config {
	config.Data, config.HTTP = "/data", "127.0.0.1:0"
	config.Store = store.Options{FS: disk.Process(), SegmentSize: 1 << 20}
	return config
}

func started(t *testing.T, config Config) *Server {
	t.Helper()
	if config.Data == "" {
		config = onDisk(vfs.NewMem(1), config)
	}
	s, err := Start(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// fetch makes a request on a connection of its own. Headers are names and values in turn.
func fetch(t *testing.T, method, url, body string, headers ...string) (status int, answer string) {
	t.Helper()
	r := must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host, r.Close = r.Header.Get("Host"), true
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func await(t *testing.T, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatal("waited a minute in vain")
		}
	}
}
