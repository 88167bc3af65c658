package query

import (
	"bytes"
	"encoding/xml"
	"reflect"
	"strings"
	"testing"
)

type value struct {
	Raw []byte `json:",omitempty"`
}

type sample struct {
	Text   *string           `json:",omitempty"`
	Count  int               `json:",omitempty"`
	Names  []string          `query:"Name"`
	Tags   map[string]string `query:"Tag|Tags,Key,Value"`
	Values map[string]value  `query:"Values.entry,key,value"`
}

func decode(text string) (into sample, err error) {
	form, err := Parse(text)
	if err == nil {
		err = form.Decode(&into)
	}
	return into, err
}

func TestDecode(t *testing.T) {
	for text, want := range map[string]sample{
		"Unknown.1=a&Names=&Name=": {},
		"Text=&Count=-3":           {Text: new(""), Count: -3},
		"Name=a;b":                 {Names: []string{"a;b"}},
		"Name=a+%26":               {Names: []string{"a &"}},
		"Name.10=b&Name.9=a&Name.99999999999999999999999=c":       {Names: []string{"a", "b", "c"}},
		"Tags.1.Key=k&Tags.1.Value=a&Tags.2.Key=k&Tags.2.Value=b": {Tags: map[string]string{"k": "b"}},
		"Values.entry.1.key=k&Values.entry.1.value.Raw=AP8%3D":    {Values: map[string]value{"k": {[]byte{0, 255}}}},
	} {
		if got, err := decode(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
	for text, words := range map[string]string{
		"Count=1.5":                                 "Count is not an integer",
		"Values.entry.1.value.Raw=!":                "Values.entry.1.value.Raw is not base64",
		"Values.entry.1.key=k&Values.entry.2.key=k": `repeats the name "k"`,
	} {
		if _, err := decode(text); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestWriteResult(t *testing.T) {
	var out bytes.Buffer
	WriteResult(&out, "n", "Do", sample{Text: new("<\r\"'\n\t\x00\xff"), Names: []string{"a", "b"}, Tags: map[string]string{"k": "v"}}, "id")
	const want = `<?xml version="1.0"?><DoResponse xmlns="n"><DoResult><Text>&lt;&#xD;&quot;'` + "\n\t\ufffd\ufffd" +
		`</Text><Name>a</Name><Name>b</Name>` +
		`<Tag><Key>k</Key><Value>v</Value></Tag><Values></Values></DoResult><ResponseMetadata><RequestId>id</RequestId></ResponseMetadata></DoResponse>`
	if out.String() != want {
		t.Errorf("got %s", &out)
	}
}

// Whatever decodes holds no more than was sent, and makes well-formed XML.
func FuzzDecode(f *testing.F) {
	f.Add("Text=%00&Count=1&Name.2=a&Tag.Key=k&Values.entry.1.key=k&Values.entry.1.value.Raw=AA%3D%3D")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := decode(text)
		if err != nil {
			return
		}
		if len(got.Names)+len(got.Tags)+len(got.Values) > strings.Count(text, "&")+1 {
			t.Errorf("%+v came from nowhere", got)
		}
		var out bytes.Buffer
		WriteResult(&out, "n", "Do", got, "id")
		if err := xml.Unmarshal(out.Bytes(), new(struct{})); err != nil {
			t.Errorf("%v in %s", err, &out)
		}
	})
}
