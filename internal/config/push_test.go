package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestPushSecretsMakeTheFilePrivateAndStayOutOfErrors(t *testing.T) {
	const queue, group = "[queues.q]\n", "[queues.q.groups.g]\n"
	secret := "push_secret = 'whsec_" + strings.Repeat("sesame", 6) + "'"
	for text, want := range map[string]string{
		queue + "push_url = 'https://a/'":            "[]",
		group + "push_url = 'https://a/'":            "[]",
		queue + "push_url = 'https://a/?sesame'":     "[f]",
		queue + "push_headers = {X-Token = 'a'}":     "[f]",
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
