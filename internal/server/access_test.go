package server

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
)

var bothNSQPorts = NSQConfig{TCP: "127.0.0.1:0", HTTP: "127.0.0.1:0"}

// Each front's own test walks its routes and rights; this one walks what the
// server mounts.
func TestWithKeysOnlyProbesAndTheConsoleAreOpen(t *testing.T) {
	s := started(t, Config{NSQ: bothNSQPorts, Keys: []auth.Key{
		{ID: "root", Secret: "hush", Grants: auth.Everything()},
		{ID: "narrow", Secret: "hush", Grants: []auth.Grant{{Right: auth.Admin, Pattern: "mine*"}}},
	}})
	_, nsq := s.NSQAddresses()
	for url, want := range map[string][4]int{ // no token, a wrong one, narrow, root
		s.URL() + "/healthz":            {200, 200, 200, 200},
		s.URL() + "/readyz":             {200, 200, 200, 200},
		s.URL() + "/console/":           {200, 200, 200, 200},
		s.URL() + "/metrics":            {401, 401, 403, 200},
		s.URL() + "/v1/queues":          {401, 401, 200, 200},
		s.URL() + "/v1/nothing":         {401, 401, 404, 404},
		s.URL() + "/v1/backup":          {401, 401, 403, 200},
		s.URL() + "/v1/cluster":         {401, 401, 200, 200},
		s.URL() + "/?Action=ListQueues": {403, 400, 400, 400},
		"http://" + nsq + "/stats":      {401, 401, 200, 200},
	} {
		var got [4]int
		for i, token := range []string{"", "Bearer root:wrong", "Bearer narrow:hush", "Bearer root:hush"} {
			got[i], _ = fetch(t, "GET", url, "", "Authorization", token)
		}
		if got != want {
			t.Errorf("%s answers %v, want %v", url, got, want)
		}
	}
}

func TestWithoutKeysOtherSitesAreRefused(t *testing.T) {
	s := started(t, Config{NSQ: bothNSQPorts})
	_, nsq := s.NSQAddresses()
	calls := [][2]string{
		{"GET", s.URL() + "/?Action=CreateQueue&QueueName=q"},
		{"GET", s.URL() + "/v1/queues"},
		{"GET", s.URL() + "/metrics"},
		{"POST", "http://" + nsq + "/topic/create?topic=t"},
	}
	try := func(want int, headers ...string) {
		t.Helper()
		for _, call := range calls {
			if status, answer := fetch(t, call[0], call[1], "", headers...); status != want {
				t.Errorf("%s with %q answers %d %s", call, headers, status, answer)
			}
		}
	}
	try(403, "Sec-Fetch-Site", "cross-site")
	try(403, "Sec-Fetch-Site", "same-site")
	try(403, "Origin", "http://other.example")
	try(403, "Origin", "null")
	try(403, "Host", "rebound.example", "Sec-Fetch-Site", "same-origin")
	try(403, "Host", "localhost.example:9324")
	if made := must(s.fronts.Load().broker.List(queue.Queue, "", "", 1)); len(made) > 0 {
		t.Error("a refused request made a queue")
	}
	try(200)
	try(200, "Sec-Fetch-Site", "same-origin")
	try(200, "Host", "LocalHost:1", "Origin", "http://LocalHost:1")
	try(200, "Host", "[::1]:9324")
	if status, _ := fetch(t, "GET", s.URL()+"/console/", "", "Sec-Fetch-Site", "cross-site"); status != 200 {
		t.Errorf("a link to the console gives %d", status)
	}
}

func TestTLSCoversEveryPort(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // of a certificate, and a client that trusts it
	defer lender.Close()
	checkTLSOnEveryPort(t, lender, bothNSQPorts)

	own, file := bothNSQPorts, filepath.Join(t.TempDir(), "nsq.pem")
	own.TLS = NSQTLSConfig{Cert: file, Key: file}
	must(0, os.WriteFile(file, slices.Concat(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))}),
	), 0o600))
	checkTLSOnEveryPort(t, lender, own)
}

func checkTLSOnEveryPort(t *testing.T, lender *httptest.Server, ports NSQConfig) {
	var log bytes.Buffer
	s := started(t, Config{Logger: slog.New(slog.NewTextHandler(&log, nil)), NSQ: ports, TLS: &tls.Config{Certificates: lender.TLS.Certificates}})
	tcp, nsq := s.NSQAddresses()
	for _, url := range []string{s.URL() + "/v1/queues", "https://" + nsq + "/stats"} {
		response, err := lender.Client().Get(url)
		must(0, err)
		if response.Body.Close(); response.StatusCode != http.StatusOK || response.TLS == nil {
			t.Errorf("%s answers %s", url, response.Status)
		}
		if status, _ := fetch(t, "GET", strings.Replace(url, "https", "http", 1), ""); status != http.StatusBadRequest {
			t.Errorf("%s answers %d in the clear", url, status)
		}
	}
	conn := must(net.Dial("tcp", tcp))
	defer conn.Close()
	must(conn.Write([]byte("  V2PUB t\n\x00\x00\x00\x01x")))
	answer := make([]byte, 100)
	if answer = answer[:must(conn.Read(answer))]; !bytes.Contains(answer, []byte("TLS required")) {
		t.Errorf("a publish in the clear gets %q", answer)
	}
	if must(0, s.Stop()); log.Len() > 0 {
		t.Errorf("failed handshakes are logged: %s", &log)
	}
}
