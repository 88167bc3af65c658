package server

import (
	"strings"
	"testing"
)

func TestAPublicURLIsSpelledAsClientsSignIt(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "HTTPS://Queue.Example.com:443/A/b.c/\r\n": "https://queue.example.com/A/b.c",
		"http://h:80/": "http://h", "http://h:443": "http://h:443", "http://h:8080/v10": "http://h:8080/v10", "http://[::1]:80/q": "http://[::1]/q",
	} {
		var public PublicURL
		if err := public.Set(text); err != nil || public.String() != want {
			t.Errorf("%q: got %q, %v", text, &public, err)
		}
	}
	for words, texts := range map[string][]string{
		"a host":     {"example.com", "h:9324", "/queues", "ftp://h", "http://", "http://h:", "http://:80", "http://*.example.com", "http://a b"},
		"port":       {"http://h:0", "http://h:65536"},
		"no user":    {"http://id:secret@h", "http://h/?", "http://h/q#f"},
		"each part":  {"http://h/a b", "http://h/a%2Fb", "http://h//a", "http://h/a/../b", "http://h/é"},
		"own":        {"http://h/v1", "http://h/console/x", "http://h/metrics"},
		"characters": {"http://h/" + strings.Repeat("a", maxPublicURLLength)},
	} {
		for _, text := range texts {
			if err := new(PublicURL).Set(text); err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("%.40q: %v", text, err)
			}
		}
	}
}

func TestWithoutKeysThePublicSiteAloneIsLetIn(t *testing.T) {
	var config Config
	must(0, config.PublicURL.Set("http://queue.example.com/mq"))
	s := started(t, config)
	for _, c := range []struct {
		path    string
		headers []string
		want    int
	}{
		{"/mq/v1/queues", []string{"Host", "queue.example.com"}, 200},
		{"/v1/queues", []string{"Origin", "http://queue.example.com"}, 200}, // the proxy has replaced the Host
		{"/mq/v1/queues", []string{"Origin", "https://queue.example.com"}, 403},
		{"/mq/v1/queues", []string{"Origin", "http://example.com"}, 403},
		{"/mq/v1/queues", []string{"Host", "queue.example.com", "Sec-Fetch-Site", "cross-site"}, 403},
		{"/mq/v1/queues", []string{"Host", "other.example.com"}, 403},
		{"/mq/readyz", []string{"Host", "other.example.com"}, 200},
		{"/mq/console/", []string{"Sec-Fetch-Site", "cross-site"}, 200}, // a link to it
		{"/mqv1/queues", nil, 404},
	} {
		if status, answer := fetch(t, "GET", s.URL()+c.path, "", c.headers...); status != c.want {
			t.Errorf("%s with %q answers %d %.200s", c.path, c.headers, status, answer)
		}
	}
}
