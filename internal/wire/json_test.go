package wire

import (
	"bytes"
	"strings"
	"testing"
)

func TestDecodeNeverAltersText(t *testing.T) {
	for literal, want := range map[string]string{
		`\ud83d\ude00`: "😀", `\\ud800`: `\ud800`, `\ufffd,\"`: "\ufffd,\"", // taken
		`\ud83d`: "", `\ude00\ud83d`: "", `\ud83dx`: "", `\\\ud800`: "", "\xc3": "", // refused
	} {
		var c Content
		err := Decode([]byte(`{"body": "`+literal+`"}`), &c)
		if (err != nil) != (want == "") || err == nil && *c.Body != want {
			t.Errorf("%s: got %v, %v; want %q", literal, c.Body, err, want)
		}
	}
}

func TestCommasInTextAreNotValues(t *testing.T) {
	if err := Decode([]byte(`{"body": "\"`+strings.Repeat(",", MaxValues)+`"}`), new(Content)); err != nil {
		t.Error(err)
	}
}

func TestDecodeTakesEachNameExactlyAndOnce(t *testing.T) {
	for message, want := range map[string]string{
		`{"Body":"x","Attributes":{"MessageGroupId":"g"}}`: `unknown field "Body"`,
		`{"body":"x","Attributes":{"MessageGroupId":"g"}}`: `unknown field "Attributes"`,
		`{"body":"x","\u212aey":"k"}`:                      "unknown field", // the Kelvin sign folds to k
		`{"body":"x","attributes":{"a":{"Value":"1"}}}`:    `unknown field "Value"`,
		`{"body":"x","group":"g","gr\u006fup":""}`:         `"group" is given twice`,
		`{"body":"x","attributes":{"a":"1","a":"2"}}`:      `"a" is given twice`,
		`{ "b\u006fdy" : "\"Body\":\\" , "delay" : 1e1 , "key":null, "attributes":{"a":"1","A":{"value":"2"},"Body":""}}`: "",
	} {
		err := Decode([]byte(`{"messages":[{"body":""},`+message+`]}`), new(Batch))
		if (err != nil) != (want != "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", message, err, want)
		}
	}
}

func FuzzContent(f *testing.F) {
	f.Add([]byte(`{"messages": [{"body": "\\", "delay": 1 }, null, {}], "Messages": []}`))
	f.Add([]byte(`{"body": "\ud83d\ude00", "attributes": {"a": {"value_base64": "/w=="}}}`))
	f.Add([]byte("\\u\xff\x00\u2028"))
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = Decode(data, new(Delivery)), Decode(data, new(Batch)) // they must not panic

		in, out := Content{Attributes: map[string]Attribute{"a": {Value: data}}}, Content{}
		in.SetBody(data)
		var text bytes.Buffer
		if err := Encode(&text, in); err != nil {
			t.Fatal(err)
		}
		if err := Decode(text.Bytes(), &out); err != nil {
			t.Fatal(err)
		}
		if body, err := out.Bytes(); err != nil || !bytes.Equal(body, data) || !bytes.Equal(out.Attributes["a"].Value, data) {
			t.Fatalf("%q came back as %s: %v", data, &text, err)
		}
	})
}
