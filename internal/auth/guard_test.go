package auth

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func key(id, secret string, grants ...Grant) Key { return Key{ID: id, Secret: secret, Grants: grants} }

func TestAKeyThatIsHeldFollowsEachReplacement(t *testing.T) {
	send, receive := Grant{Send, "q"}, Grant{Receive, "q"}
	g, _ := NewGuard(nil)
	replace := func(keys ...Key) {
		t.Helper()
		if err := g.Replace(keys); err != nil {
			t.Fatal(err)
		}
	}
	anyone, stop := g.Anonymous().While(t.Context(), nil)
	defer stop()
	if replace(); anyone.Err() != nil {
		t.Error("a reload without keys ends the calls to a broker without keys")
	}
	if replace(key("a", "old", send, receive)); !errors.Is(Lost(anyone), ErrGone) || g.Anonymous() != nil || g.Authenticate(":") != nil {
		t.Error("the first key does not shut anonymous callers out")
	}

	old := g.Authenticate("a:old")
	sending, _ := old.While(t.Context(), func() error { return old.Check(Send, "q") })
	receiving, _ := old.While(t.Context(), func() error { return old.Check(Receive, "q") })
	replace(key("a", "new", send), key("a", "old", send))
	if sending.Err() != nil || Lost(receiving) == nil || old.May(Receive, "q") || !g.Authenticate("a:new").May(Send, "q") {
		t.Error("narrower rights do not end exactly the calls that needed more")
	}
	replace(key("a", "new", send))
	late, _ := old.While(t.Context(), nil)
	if !errors.Is(Lost(sending), ErrGone) || Lost(late) == nil || old.May(See, "q") || g.Authenticate("a:old") != nil {
		t.Error("a secret that is gone still counts")
	}
}

func TestARefusedReplacementChangesNothing(t *testing.T) {
	g, _ := NewGuard([]Key{key("a", "hush", Everything()...)})
	for want, keys := range map[string][]Key{
		"open the broker":     nil,
		"more than 2 secrets": {key("b", "hush1"), key("b", "hush2"), key("b", "hush3")},
		"the same secret":     {key("b", "hush"), key("b", "hush")},
		"different rights":    {key("b", "hush1"), key("b", "hush2", Everything()...)},
		"an id and a secret":  {key("b", "hush"), key("", "hush")},
	} {
		if err := g.Replace(keys); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want %q", err, want)
		}
		if !g.Authenticate("a:hush").May(Admin, "q") || g.Lookup("b") != nil || g.Anonymous() != nil {
			t.Errorf("%s: the keys have changed", want)
		}
	}
}

func TestASecretsFileHoldsOneOrTwo(t *testing.T) {
	for text, want := range map[string]string{
		"one\n":                       `["one"] <nil>`,
		"two\nlines\n":                `["two\nlines"] <nil>`,
		"one\nalsoran":                `["one\nalsoran"] <nil>`,
		"one\r\n\r\n Also\ttwo\r\n":   `["one" "two"] <nil>`,
		"one\nalso\ntwo\nlines\n":     `["one" "two\nlines"] <nil>`,
		"one\nalso":                   "[] a secret in the file is empty",
		"also two\n":                  "[] a secret in the file is empty",
		"one\nalso two\nalso three\n": `[] the file has more than one line that starts with "also"`,
	} {
		secrets, err := SplitSecrets([]byte(text))
		if got := fmt.Sprintf("%q %v", secrets, err); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

// A file of the first release may hold any bytes, and has to give the same secret.
func FuzzSplitSecrets(f *testing.F) {
	f.Add([]byte("\xff\x00one\nalso two\n"))
	f.Add([]byte(" \xfe\n\x80 "))
	f.Fuzz(func(t *testing.T, text []byte) {
		if secrets, _ := SplitSecrets(text); len(secrets) == 1 && !bytes.Equal(secrets[0], bytes.TrimSpace(text)) {
			t.Errorf("got %q", secrets)
		}
	})
}
