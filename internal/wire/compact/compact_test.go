package compact

import (
	"encoding/hex"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

var forms = []any{wire.Batch{}, wire.BatchSent{}, wire.Received{}, wire.Deletion{}, wire.Extension{}, wire.Settled{}}

// filled has a value of its own in every field, so that a field which package
// wire gains cannot be forgotten here.
func filled(form any) any {
	v, n := reflect.New(reflect.TypeOf(form)).Elem(), int64(0)
	var fill func(v reflect.Value)
	fill = func(v reflect.Value) {
		switch n++; {
		case v.Type() == reflect.TypeFor[wire.Time]():
			v.Set(reflect.ValueOf(wire.UTC(time.Unix(n<<30, n))))
		case v.Type() == reflect.TypeFor[*string](): // a body as text is read back as bytes
		case v.Type() == reflect.TypeFor[[]wire.Try](), v.Type() == reflect.TypeFor[wire.Ending](): // no receive has them
		case v.CanInt():
			v.SetInt(n)
		case v.CanUint():
			v.SetUint(uint64(n))
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		case v.Kind() == reflect.String:
			v.SetString(fmt.Sprint("é", n))
		case v.Kind() == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			fill(v.Elem())
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 2, 2))
			fill(v.Index(0))
			fill(v.Index(1))
		case v.Kind() == reflect.Map:
			element := reflect.New(v.Type().Elem()).Elem()
			fill(element)
			v.Set(reflect.MakeMap(v.Type()))
			v.SetMapIndex(reflect.ValueOf("name"), element)
		default:
			for i := range v.NumField() {
				fill(v.Field(i))
			}
		}
	}
	fill(v)
	return v.Interface()
}

func decode(data []byte, form any) (any, error) {
	v := reflect.New(reflect.TypeOf(form))
	err := Decode(data, v.Interface())
	return v.Elem().Interface(), err
}

func checkRoundTrip(t *testing.T, want any) []byte {
	t.Helper()
	data, _ := Append(nil, want)
	if got, err := decode(data, want); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %+v, %v\nwant %+v", got, err, want)
	}
	return data
}

func TestEveryFieldSurvivesAndEveryCutIsNoticed(t *testing.T) {
	for _, form := range forms {
		data := checkRoundTrip(t, filled(form))
		for n := range data {
			if _, err := decode(data[:n], form); err == nil {
				t.Errorf("%T: %d of %d bytes passed", form, n, len(data))
			}
		}
	}
}

func TestTheBytesAreThoseOfTheManual(t *testing.T) {
	m := wire.Message{Content: wire.Content{BodyBase64: []byte("hi"), Key: "k"}, Delay: new(wire.Duration(0))}
	data := checkRoundTrip(t, wire.Batch{Messages: []wire.Message{m}})
	if got, want := fmt.Sprintf("% x", data), "01 01 02 68 69 02 01 6b 0a 01 00 00 00"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := fmt.Sprint(tagAttempts, tagMaxWait, tagRedrives, tagVisibility); got != "9 13 26 30" {
		t.Errorf("tags have moved: %s", got)
	}
}

func TestABadRequestIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"01 6300 00 00":                     "unknown field 99",
		"01 0100 0100 00 00":                "field 1 after field 1",
		"01 040180 00 00":                   "no number",
		"01 090101 00 00":                   "no number from 0",
		"01 0b0100 00 00":                   "no time",
		"01 0609 02 01610000 01610000 0000": "attribute twice",
		"01 0606 01 0161 01ff 00 0000":      "type is not UTF-8",
		"00 00 00":                          "after its end",
		"ffffffffffffffffff01":              "too early",
		"e907" + strings.Repeat("00", 1002): "1001 messages",
	} {
		data, _ := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
		if err := Decode(data, new(wire.Batch)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.40s: got %v, want %q", text, err, cause)
		}
	}
}

func TestAnAnswerMayHaveFieldsOfALaterRelease(t *testing.T) {
	for _, form := range []any{wire.BatchSent{}, wire.Received{}, wire.Settled{}} {
		if _, err := decode([]byte{1, 99, 1, 7, 0, 99, 0, 0}, form); err != nil {
			t.Errorf("%T: %v", form, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, form := range forms {
		data, _ := Append(nil, filled(form))
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, form := range forms {
			if v, err := decode(data, form); err == nil {
				checkRoundTrip(t, v)
			}
		}
	})
}
