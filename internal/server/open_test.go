package server

import (
	"crypto/tls"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/front/nsq"
	"github.com/vowq/vowq/internal/vfs"
)

func TestNoPortServesStrangersUnasked(t *testing.T) {
	const everywhere = "0.0.0.0:0"
	lender := httptest.NewTLSServer(nil) // of a certificate
	defer lender.Close()
	certified := &tls.Config{Certificates: lender.TLS.Certificates}
	authority := filepath.Join(t.TempDir(), "ca.pem")
	must(0, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), 0o600))
	nsqEverywhere := func(c NSQTLSConfig) NSQConfig {
		return NSQConfig{TCP: everywhere, HTTP: everywhere, HTTPS: everywhere, TLS: c}
	}
	verified := NSQTLSConfig{ClientAuthPolicy: "require-verify", RootCAFile: authority}
	plainHTTP := NSQTLSConfig{ClientAuthPolicy: "require-verify", RootCAFile: authority, Required: "tcp-https"}
	authServers := nsq.Options{AuthServers: []string{strings.TrimPrefix(lender.URL, "https://")}}

	for name, test := range map[string]struct {
		config  Config
		refused string
	}{
		"the main port":       {Config{HTTP: everywhere}, "--http"},
		"no host":             {Config{HTTP: ":0"}, "--http"},
		"IPv6":                {Config{HTTP: "[::]:0"}, "--http"},
		"TLS is no key":       {Config{HTTP: everywhere, TLS: certified}, "--http"},
		"NSQ's TCP":           {Config{NSQ: NSQConfig{TCP: everywhere}}, "--nsq-tcp"},
		"NSQ's HTTP":          {Config{NSQ: NSQConfig{HTTP: everywhere}}, "--nsq-http"},
		"NSQ's HTTPS":         {Config{TLS: certified, NSQ: NSQConfig{HTTPS: everywhere}}, "--nsq-https"},
		"localhost":           {Config{HTTP: "localhost:0"}, ""},
		"--open":              {Config{HTTP: everywhere, NSQ: nsqEverywhere(NSQTLSConfig{}), Open: true}, ""},
		"a key":               {Config{HTTP: everywhere, NSQ: nsqEverywhere(NSQTLSConfig{}), Keys: []auth.Key{{ID: "a", Secret: "b"}}}, ""},
		"nsqd's ports":        {Config{NSQ: NSQConfig{TCP: everywhere, HTTP: everywhere, Open: true}}, ""},
		"nsqd's main port":    {Config{HTTP: everywhere, NSQ: NSQConfig{Open: true}}, "--http"},
		"auth servers":        {Config{NSQ: NSQConfig{TCP: everywhere, Options: authServers}}, ""},
		"HTTP beside them":    {Config{NSQ: NSQConfig{TCP: everywhere, HTTP: everywhere, Options: authServers}}, "--nsq-http"},
		"client certificates": {Config{TLS: certified, NSQ: nsqEverywhere(verified)}, ""},
		"the port they miss":  {Config{TLS: certified, HTTP: everywhere, NSQ: nsqEverywhere(verified)}, "--http"},
		"tcp-https":           {Config{TLS: certified, NSQ: nsqEverywhere(plainHTTP)}, "--nsq-http"},
		"any certificate":     {Config{TLS: certified, NSQ: nsqEverywhere(NSQTLSConfig{ClientAuthPolicy: "require"})}, "--nsq-tcp"},
		"any authority":       {Config{TLS: certified, NSQ: nsqEverywhere(NSQTLSConfig{ClientAuthPolicy: "require-verify"})}, "--nsq-tcp"},
	} {
		disk := vfs.NewMem(1)
		config := onDisk(disk, test.config)
		if test.config.HTTP != "" {
			config.HTTP = test.config.HTTP
		}
		switch s, err := Start(config); {
		case err == nil:
			if must(0, s.Stop()); test.refused != "" {
				t.Errorf("%s: it started", name)
			}
		case !strings.HasPrefix(err.Error(), test.refused+" ") || !strings.Contains(err.Error(), "--key") || !strings.Contains(err.Error(), "--open"):
			t.Errorf("%s: %v", name, err)
		case len(disk.Files()) > 0:
			t.Errorf("%s: the refused start made %v", name, disk.Files())
		}
	}
}

func TestWithoutKeysOnlyPrivateAndAllowedNamesAreAnswered(t *testing.T) {
	s := started(t, Config{
		Open: true, AllowHosts: []string{"Queue.Example.com.", " other.example:443"},
		NSQ: NSQConfig{Options: nsq.Options{BroadcastAddress: "nsqd1.example.com"}},
	})
	for want, hosts := range map[int]string{
		200: "10.1.2.3 10.1.2.3:9324 [fd00::1]:9324 [::ffff:10.1.2.3] vowq vowq:9324 LocalHost. a.localhost host.docker.internal:1 mac.local " +
			"vowq.default.svc vowq.default.svc.cluster.local. queue.example.com:9324 other.example nsqd1.example.com " + must(os.Hostname()),
		403: "rebound.example rebound.example.:9324 localhost.example 10.1.2.3.example a.notlocal a.svc.example " +
			"sub.queue.example.com example.com rebound.example..",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if status, answer := fetch(t, "GET", s.URL()+"/v1/queues", "", "Host", host); status != want {
				t.Errorf("%s gets %d %s", host, status, answer)
			}
		}
	}
	if status, _ := fetch(t, "GET", s.URL()+"/readyz", "", "Host", "balancer.example"); status != 200 {
		t.Errorf("a probe gets %d", status)
	}
	for _, host := range []string{"", "*", "*.example.com", "https://queue.example.com", "a b"} {
		if _, err := newHostNames(Config{AllowHosts: []string{host}}); err == nil || !strings.Contains(err.Error(), "--allow-host") {
			t.Errorf("--allow-host %q: %v", host, err)
		}
	}
}

func TestAForeignNameIsRefusedInTheCallersProtocol(t *testing.T) {
	s := started(t, Config{NSQ: bothNSQPorts})
	_, nsq := s.NSQAddresses()
	form := []string{"Content-Type", "application/x-www-form-urlencoded"}
	for _, call := range []struct {
		url, body, want string
		headers         []string
	}{
		{s.URL() + "/v1/queues/q/purge", "", `"denied"`, nil},
		{s.URL(), "{}", `AccessDeniedException"`, []string{"Content-Type", "application/x-amz-json-1.0", "X-Amz-Target", "AmazonSQS.ListQueues"}},
		{s.URL(), "Action=ListQueues&Version=2012-11-05", "<Code>AccessDenied</Code>", form},
		{s.URL(), "Action=ListTopics&Version=2010-03-31", "<ErrorResponse", form},
		{"http://" + nsq + "/topic/empty?topic=t", "", `"message":"FORBIDDEN"`, nil},
	} {
		status, answer := fetch(t, "POST", call.url, call.body, append([]string{"Host", "rebound.example"}, call.headers...)...)
		if status != 403 || !strings.Contains(answer, call.want) || !strings.Contains(answer, "--allow-host") {
			t.Errorf("%s %s gets %d %s", call.url, call.body, status, answer)
		}
	}
}

func TestWithAKeyEveryNameIsAnswered(t *testing.T) {
	s := started(t, Config{Open: true, Keys: []auth.Key{{ID: "a", Secret: "b", Grants: auth.Everything()}}})
	for token, want := range map[string]int{"Bearer a:b": 200, "": 401} {
		if status, _ := fetch(t, "GET", s.URL()+"/v1/queues", "", "Host", "queue.example.com", "Authorization", token); status != want {
			t.Errorf("%q gets %d, want %d", token, status, want)
		}
	}
}
