package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/settings"
)

func TestPushSecretsMakeTheFilePrivateAndStayOutOfErrors(t *testing.T) {
	const queue, group, url = "[queues.q]\n", "[queues.q.groups.g]\n", "push_url = 'https://a/'\n"
	secret := "push_secret = 'whsec_" + strings.Repeat("sesame", 6) + "'"
	for text, want := range map[string]string{
		queue + "push_url = 'https://a/'":              "[]",
		group + "push_url = 'https://a/'":              "[]",
		queue + "push_url = 'https://a/?sesame'":       "[f]",
		queue + url + "push_headers = {X-Token = 'a'}": "[f]",
		queue + "push_headers = {X-Token = 'sesame'}":  "f:1: queues.q: push_headers needs push_url",
		queue + secret:                               "[f]",
		group + secret:                               "[f]",
		queue + "push_secret = 'sesame'":             "f:2: queues.q.push_secret: push_secret is whsec_",
		queue + "push_headers = 'X-Token: sesame'":   "f:2: queues.q.push_headers: this takes",
		group + "push_url = 'example.com/?t=sesame'": "f:2: queues.q.groups.g.push_url: push_url is a whole",
	} {
		f, err := Reader{}.parse("f", []byte(text), new(pflag.FlagSet))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(f.SecretFiles)
		}
		if !strings.HasPrefix(got, want) || strings.Contains(got, "sesame") {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestAFileSendsOnlyItsOwnHeadersToANewOrigin(t *testing.T) {
	for text, want := range map[string]string{
		"push_url = 'https://old/other'":                      "map[A:sesame B:sesame]",
		"push_url = 'https://old/'\npush_headers = {A = 'a'}": "map[A:a B:sesame]",
		"push_url = ''": "map[A:sesame B:sesame]",
		"push_url = 'https://new/'\npush_headers = {A = 'a'}": "map[A:a]",
		"push_url = 'https://new/'\npush_headers = {}":        "map[]",
		"push_url = 'https://new/'":                           "remove them: A, B (push_headers = {} removes all)",
	} {
		f, err := Reader{}.parse("f", []byte("[queues.q]\n"+text), new(pflag.FlagSet))
		if err != nil {
			t.Fatal(err)
		}
		stored := settings.Values{PushURL: "https://old/", PushHeaders: map[string]string{"A": "sesame", "B": "sesame"}}
		err = f.Declared[0].Apply(&stored)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(stored.PushHeaders)
		}
		if !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
