package outbox

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/vowq/vowq"
)

func FuzzHeader(f *testing.F) {
	for _, seed := range []string{`{"key":"k","group":"g","delay":1,"attributes":{"a":"Yg=="}}`, `{"x":1}`, `{"group":1}`, "null", "{"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		m, err := decodeHeader(encoded)
		group, known := groupOf(encoded)
		switch {
		case err == nil && (!known || group != m.Group):
			t.Errorf("the group is %q for sending, but %q (%t) for waiting", m.Group, group, known)
		case err == nil:
		case errors.Is(err, errNewer) == errors.Is(err, vowq.ErrInvalid):
			t.Errorf("%v is not exactly one of the two kinds", err)
		case !utf8.ValidString(err.Error()) || strings.ContainsRune(err.Error(), 0):
			t.Errorf("PostgreSQL cannot store the refusal %q", err)
		}
	})
}
