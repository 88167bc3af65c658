package server

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/binary"
	"encoding/pem"
	"io"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/declare"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

func reload(s *Server, config Config) error {
	config.HTTP = "127.0.0.1:0"
	return s.Reload(func() (Config, []string, error) { return config, nil, nil })
}

func keyWith(token string, right auth.Right) auth.Key {
	id, secret, _ := strings.Cut(token, ":")
	return auth.Key{ID: id, Secret: secret, Grants: []auth.Grant{{Right: right, Pattern: "*"}}}
}

// An nsqClient speaks just enough of the TCP protocol.
type nsqClient struct{ net.Conn }

func dialNSQ(t *testing.T, s *Server, token string) nsqClient {
	address, _ := s.NSQAddresses()
	c := nsqClient{must(net.Dial("tcp", address))}
	t.Cleanup(func() { _ = c.Close() })
	must(0, c.SetDeadline(time.Now().Add(time.Minute)))
	if must(io.WriteString(c, "  V2")); token != "" {
		c.ask("AUTH", token)
	}
	return c
}

// ask returns the next frame, or "closed".
func (c nsqClient) ask(command, body string) string {
	request := []byte(command + "\n")
	if body != "" {
		request = append(binary.BigEndian.AppendUint32(request, uint32(len(body))), body...)
	}
	_, _ = c.Write(request) // the read tells
	return c.frame()
}

func (c nsqClient) frame() string {
	var size uint32
	if err := binary.Read(c, binary.BigEndian, &size); os.IsTimeout(err) {
		return err.Error()
	} else if err != nil {
		return "closed"
	}
	return string(must(io.ReadAll(io.LimitReader(c, int64(size))))[4:])
}

func TestAReloadEndsOnlyWhatAKeyMayNoLongerDo(t *testing.T) {
	var log testLog
	tokens := map[string]string{"stays:hush": "200", "gone:hush": "401", "narrowed:hush": "403", "rotated:hush-old": "401", "rotated:hush-new": "200"}
	config := Config{Logger: log.logger(), NSQ: bothNSQPorts, Declared: declare.Declarations{{Name: "q"}}}
	for token := range tokens {
		config.Keys = append(config.Keys, keyWith(token, auth.Admin))
	}
	s := started(t, config)
	b := s.fronts.Load().broker
	polls, consumers, producers := map[string]chan string{}, map[string]nsqClient{}, map[string]nsqClient{}
	for token := range tokens {
		poll := make(chan string, 1)
		go func() {
			request := must(http.NewRequest(http.MethodPost, s.URL()+"/v1/queues/q/receive?wait=60", nil))
			request.Header.Set("Authorization", "Bearer "+token)
			response, err := http.DefaultClient.Do(request)
			must(0, err)
			defer response.Body.Close()
			poll <- response.Status + string(must(io.ReadAll(response.Body)))
		}()
		polls[token], consumers[token], producers[token] = poll, dialNSQ(t, s, token), dialNSQ(t, s, token)
		if got := consumers[token].ask("SUB t c", "") + producers[token].ask("PUB t", "x"); got != "OKOK" {
			t.Fatalf("%s: %s", token, got)
		}
	}
	await(t, func() bool { return must(b.Info(queue.Queue, "q")).Receivers == len(tokens) })

	log.take()
	config.Keys = []auth.Key{keyWith("stays:hush", auth.Admin), keyWith("narrowed:hush", auth.Send), keyWith("rotated:hush-new", auth.Admin), keyWith("new:hush", auth.See)}
	must(0, reload(s, config))
	wantLogged(t, log.take(), "delete access_key=gone", "access_key=narrowed changed=rights", "access_key=rotated changed=secrets", "create access_key=new")
	await(t, func() bool { return must(b.Info(queue.Queue, "q")).Receivers == 2 })
	must(b.Send(queue.Queue, "q", queue.Message{Body: []byte("job")}, queue.Message{Body: []byte("job")}))
	for token, status := range tokens {
		if got := <-polls[token]; !strings.HasPrefix(got, status) || strings.Contains(got, "job") != (status == "200") {
			t.Errorf("the long poll of %s: %s", token, got)
		}
		if status == "200" {
			if got := consumers[token].ask("CLS", ""); got != "CLOSE_WAIT" {
				t.Errorf("the consumer of %s: %s", token, got)
			}
		} else if got := consumers[token].frame(); got != "closed" {
			t.Errorf("the consumer of %s: %s", token, got)
		}
		if status == "401" {
			if got := producers[token].frame(); got != "closed" {
				t.Errorf("the producer of %s: %s", token, got)
			}
		} else if got := producers[token].ask("PUB t", "x"); got != "OK" {
			t.Errorf("the producer of %s: %s", token, got)
		}
	}

	must(0, reload(s, Config{Keys: []auth.Key{keyWith("stays:hush", auth.See)}}))
	if got := producers["stays:hush"].ask("PUB t", "x"); !strings.HasPrefix(got, "E_UNAUTHORIZED") {
		t.Errorf("a producer that has lost its right: %s", got)
	}
}

func wantLogged(t *testing.T, log string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Count(log, part) != 1 || strings.Contains(log, "hush") {
			t.Errorf("want %q once, and no secret, in:\n%s", part, log)
		}
	}
}

func TestAFirstKeyShutsOutWhoeverHasNone(t *testing.T) {
	s := started(t, Config{NSQ: bothNSQPorts})
	anonymous := dialNSQ(t, s, "")
	if must(0, reload(s, Config{})); anonymous.ask("PUB t", "x") != "OK" {
		t.Error("a reload without keys has ended a connection")
	}
	must(0, reload(s, Config{Keys: []auth.Key{keyWith("a:b", auth.Admin)}}))
	without, _ := fetch(t, "GET", s.URL()+"/v1/queues", "")
	with, _ := fetch(t, "GET", s.URL()+"/v1/queues", "", "Authorization", "Bearer a:b", "Host", "queue.example")
	if got := anonymous.frame(); got != "closed" || without != 401 || with != 200 {
		t.Errorf("got %s, %d and %d", got, without, with)
	}
}

func TestAReloadAppliesEveryDeclarationOrNothingAtAll(t *testing.T) {
	var log testLog
	old, next := []auth.Key{keyWith("a:old", auth.Admin)}, []auth.Key{keyWith("a:new", auth.Admin)}
	good := declare.Declarations{
		{Origin: "f:1", Name: "q", Settings: wire.Change{Rate: new(5.0)}, Groups: []declare.Group{{Name: "g", Rate: new(2.0)}}},
		{Origin: "f:5", Name: "added", Settings: wire.Change{DeadLetter: new("by-hand")}},
	}
	s := started(t, Config{Logger: log.logger(), Keys: old, Declared: good[:1]})
	call := func(token, method, path, body string) string {
		_, answer := fetch(t, method, s.URL()+path, body, "Authorization", "Bearer "+token)
		return answer
	}
	call("a:old", "PUT", "/v1/queues/by-hand", "")
	call("a:old", "PATCH", "/v1/queues/q", `{"rate": 1}`)
	call("a:old", "PUT", "/v1/queues/q/groups/g", `{"rate": 1}`)
	log.take()

	with := func(d declare.Declaration) declare.Declarations { return append(slices.Clone(good), d) }
	refused := map[string]Config{
		"open the broker": {Declared: good, Open: true},
		"fifo is fixed":   {Keys: next, Declared: with(declare.Declaration{Name: "by-hand", Settings: wire.Change{FIFO: new(true)}})},
		"missing":         {Keys: next, Declared: with(declare.Declaration{Topic: true, Name: "t", Subscribers: []string{"missing"}})},
		"nowhere":         {Keys: next, Declared: good, Schedules: []declare.Schedule{{Name: "s", Plan: wire.Plan{Cron: "@daily", Queue: "nowhere"}}}},
		"no such file":    {Keys: next, Declared: good, NSQ: NSQConfig{TLS: NSQTLSConfig{Cert: "none.pem", Key: "none.pem"}}},
	}
	for cause, config := range refused {
		if err := reload(s, config); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
		logged := log.take()
		wantLogged(t, logged, "a reload is refused", cause, "\n")
		state := call("a:old", "GET", "/v1/queues", "") + call("a:old", "GET", "/v1/queues/q/groups/g", "")
		if strings.Count(state, `"rate":1,`) != 2 || strings.Contains(state, "added") {
			t.Errorf("after %q: %s", cause, state)
		}
	}
	wantLogged(t, call("a:old", "GET", "/metrics", ""), `vowq_reloads_total{result="failed"} 5`, "vowq_last_reload_failed 1")

	must(0, reload(s, Config{Keys: next, Declared: good}))
	wantLogged(t, log.take(), `queue=q changed="rate 1 -> 5" messages=0 key="" from=f:1 via=config`, `group=g changed="rate 1 -> 2"`, "create queue=added")
	wantLogged(t, call("a:new", "GET", "/v1/queues/added", ""), `"dead_letter":"by-hand"`, `"declared":["dead_letter"]`)
	wantLogged(t, call("a:new", "GET", "/metrics", ""), `vowq_reloads_total{result="applied"} 1`, "vowq_last_reload_failed 0")
	must(0, reload(s, Config{Keys: next, Declared: good}))
	wantLogged(t, log.take(), "msg=reloaded", "\n")
}

// selfSigned returns a certificate and its key, which serve a server, a client and their authority.
func selfSigned(name string) (certificate, key []byte) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, public, private))}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
}

func TestAReloadRenewsCertificatesAndAuthorities(t *testing.T) {
	dir := t.TempDir()
	certFile, keyFile := filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	configWith := func(certificate, key []byte) (config Config, err error) {
		must(0, os.WriteFile(certFile, certificate, 0o600))
		must(0, os.WriteFile(keyFile, key, 0o600))
		loaded, err := LoadCertificate(certFile, keyFile)
		config = Config{TLS: &tls.Config{Certificates: []tls.Certificate{loaded}}, NSQ: bothNSQPorts}
		config.NSQ.TLS = NSQTLSConfig{RootCAFile: certFile, ClientAuthPolicy: "require-verify"}
		return config, err
	}
	clientOf := func(trusted, certificate, key []byte) *tls.Config {
		pool := x509.NewCertPool()
		pool.AppendCertsFromPEM(trusted)
		return &tls.Config{
			RootCAs: pool, ServerName: "127.0.0.1", Certificates: []tls.Certificate{must(tls.X509KeyPair(certificate, key))},
			ClientSessionCache: tls.NewLRUClientSessionCache(4),
		}
	}
	oldCert, oldKey := selfSigned("old")
	newCert, newKey := selfSigned("new")
	s := started(t, must(configWith(oldCert, oldKey)))
	_, nsqHTTP := s.NSQAddresses()
	upgraded := func(client *tls.Config) nsqClient {
		plain := dialNSQ(t, s, "")
		plain.ask("IDENTIFY", `{"feature_negotiation": true, "tls_v1": true}`)
		secure := nsqClient{tls.Client(plain.Conn, client)}
		secure.frame()
		return secure
	}
	served := func(client *tls.Config) (ports [3]bool) {
		for i, url := range []string{s.URL() + "/healthz", "https://" + nsqHTTP + "/ping"} {
			response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: client, DisableKeepAlives: true}}).Get(url)
			ports[i] = err == nil && response.Body.Close() == nil
		}
		ports[2] = upgraded(client).ask("PUB t", "x") == "OK"
		return ports
	}
	returning := clientOf(slices.Concat(oldCert, newCert), oldCert, oldKey)
	open := upgraded(returning)

	for cause, files := range map[string][2][]byte{"does not match": {newCert, oldKey}, "middle of a PEM block": {slices.Concat(newCert, oldCert[:100]), newKey}} {
		if _, err := configWith(files[0], files[1]); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
	must(0, reload(s, Config{})) // only a restart turns TLS off
	if got := served(returning); got != [3]bool{true, true, true} {
		t.Errorf("before the renewal: %v", got)
	}
	must(0, reload(s, must(configWith(newCert, newKey))))
	if got := served(clientOf(newCert, newCert, newKey)); got != [3]bool{true, true, true} {
		t.Errorf("a client of the new authority: %v", got)
	}
	if got := served(returning); got != [3]bool{true, false, false} {
		t.Errorf("a client of the old authority: %v", got)
	}
	if got := open.ask("PUB t", "x"); got != "OK" {
		t.Errorf("a connection from before: %s", got)
	}
}
