package outbox

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/vowq/vowq"
)

// A relay of the last release refuses a header with any other name in it.
func TestAHeaderKeepsItsReleasedForm(t *testing.T) {
	const want = `{"key":"k","group":"g","delay":1000000000,"attributes":{"a":"/w=="}}`
	m := vowq.Message{Key: "k", Group: "g", Delay: time.Second, Attributes: map[string]string{"a": "\xff"}}
	if got, err := encodeHeader(&m); err != nil || string(got) != want {
		t.Errorf("wrote %s, %v", got, err)
	}
	if got, err := decodeHeader([]byte(want)); err != nil || !reflect.DeepEqual(got, m) {
		t.Errorf("read %+v, %v", got, err)
	}
}

func FuzzHeader(f *testing.F) {
	for _, seed := range []string{`{"key":"k","group":"g","delay":1,"attributes":{"a":"Yg=="}}`, `{"x":1}`, `{"group":1}`, "null", "{"} {
		f.Add([]byte(seed))
	}
	f.Add([]byte(`{"unique":"u","delay":"10m","at":"2030-01-01 00:00:00+00","attributes":{"a":"b"}}`))
	f.Fuzz(func(t *testing.T, encoded []byte) {
		for _, decode := range []func([]byte) (vowq.Message, error){decodeHeader, decodeOptions} {
			m, err := decode(encoded)
			switch id := identityOf(encoded); {
			case err == nil && (id == nil || *id != identity{m.Group, m.Unique}):
				t.Errorf("it is %+v for sending, but %+v for waiting", m, id)
			case err == nil:
			case errors.Is(err, errNewer) == errors.Is(err, vowq.ErrInvalid):
				t.Errorf("%v is not exactly one of the two kinds", err)
			case !utf8.ValidString(err.Error()) || strings.ContainsRune(err.Error(), 0):
				t.Errorf("PostgreSQL cannot store the refusal %q", err)
			}
		}
	})
}
