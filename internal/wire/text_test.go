package wire

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestUTF8IsTextUnlessItWouldSwell(t *testing.T) {
	for value, want := range map[string]bool{
		"\x1b[31mred\x1b[0m":                       true,
		"\xff":                                     false,
		strings.Repeat("\x00", 4096):               true,
		strings.Repeat("\x00", 4097):               false,
		strings.Repeat("\x1f\x1fabc", 1000):        true, // exactly threefold
		strings.Repeat("\x1f\x1fabc", 1000) + "\a": false,
		strings.Repeat("<", 5000):                  true,
		strings.Repeat(`"`, 8<<20):                 true,
		strings.Repeat("a", 8<<20+1):               false,
	} {
		content := Content{Attributes: map[string]Attribute{"a": {Value: []byte(value)}}}
		content.SetBody([]byte(value))
		var encoded bytes.Buffer
		if err := Encode(&encoded, content); err != nil {
			t.Fatal(err)
		}
		if attributeIsText := bytes.Contains(encoded.Bytes(), []byte(`{"a":"`)); (content.Body != nil) != want || attributeIsText != want {
			t.Errorf("%.20q of %d bytes: text as a body %v, as an attribute %v, want %v", value, len(value), content.Body != nil, attributeIsText, want)
		}
		if len(value) > 4096 && encoded.Len() > 2*3*len(value)+100 {
			t.Errorf("%.20q of %d bytes, twice, takes %d", value, len(value), encoded.Len())
		}
	}
}

func FuzzEscapedSize(f *testing.F) {
	for c := range byte(utf8.RuneSelf) {
		f.Add(string([]byte{c}))
	}
	f.Add("\u2027\u2028\u2029\ufffd😀")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		var encoded bytes.Buffer
		if err := Encode(&encoded, text); err != nil {
			t.Fatal(err)
		}
		if got, want := escapedSize([]byte(text)), encoded.Len()-len("\"\"\n"); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	})
}

func TestOnlyTheErrorTextIsMended(t *testing.T) {
	for _, request := range []string{
		`{"receipts": ["\ud83d"], "error": "x"}`,
		`{"receipts": ["error", "\ud83d"]}`,
		`{"receipts": {"error": "\ud83d"}}`,
		`{"error": "x", "error": "y"}`,
		`{"error": "\q"}`,
		`{"error": "x\"`,
	} {
		if mended := MendErrorText([]byte(request)); string(mended) != request || Decode(mended, new(Release)) == nil {
			t.Errorf("%s was changed or taken, as %s", request, mended)
		}
	}
}

func FuzzMendErrorText(f *testing.F) {
	f.Add([]byte(`{"receipts": ["r"], "err\u006fr" : "cut \ud83d", "snooze": true}`))
	f.Add([]byte("{\"error\": \"\xff\"}"))
	f.Add([]byte(`:"":"`))
	for shift := range 12 {
		f.Add([]byte(`{"error": "` + strings.Repeat("x", shift) + strings.Repeat(`\ud83d\ude00`, 3000) + `"}`))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		mended := MendErrorText(data)
		var before, after Release
		if Decode(data, &before) != nil {
			return
		}
		const kept = 4096
		err := json.Unmarshal(mended, &after)
		if err != nil || len(after.Error) > 3*maxErrorLiteral || !strings.HasPrefix(after.Error, before.Error[:min(len(before.Error), kept)]) {
			t.Errorf("%.100q became %.100q: %v", data, mended, err)
		}
	})
}
