package cli

import "testing"

func TestTheGreetingsLinksCanBeOpened(t *testing.T) {
	for bound, want := range map[string]string{
		"http://[::]:9324":     "http://localhost:9324",
		"https://0.0.0.0:9324": "https://localhost:9324",
		"http://10.0.0.0:9324": "http://10.0.0.0:9324",
	} {
		if got := browserURL(bound); got != want {
			t.Errorf("%s became %s, want %s", bound, got, want)
		}
	}
}
