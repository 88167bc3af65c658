package sqsimport

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/vowq/vowq/internal/wire"
)

const (
	full = `{
    "MessageId": "id-1", "ReceiptHandle": "r", "Body": "é😀 {\"}\r\n",
    "Attributes": {"SenderId": "me", "AWSTraceHeader": "t", "SentTimestamp": "1600000000123", "ApproximateReceiveCount": "3",
        "MessageGroupId": "g", "MessageDeduplicationId": "order-1", "SequenceNumber": "18"},
    "MessageAttributes": {"raw": {"BinaryValue": "AP8=", "DataType": "Binary.x"},
        "n": {"StringValue": "1.50", "StringListValues": [], "BinaryListValues": [], "DataType": "Number"}}
}`
	plain = `{"MessageId": "id-2", "Body": "hello", "MD5OfBody": "5d41402abc4b2a76b9719d911017c592"}`
)

func readAll(in io.Reader) (messages []wire.Message, again int, err error) {
	for r := NewReader(in); ; {
		m, err := r.Next()
		if err == io.EOF { //nolint:errorlint // a wrapped one is a failure
			return messages, r.Again, nil
		} else if err != nil {
			return messages, r.Again, err
		}
		messages = append(messages, m.Message)
	}
}

func inUTF16(order binary.ByteOrder, text string) string {
	encoded, _ := binary.Append(nil, order, utf16.Encode([]rune(text)))
	return string(encoded)
}

func reply(messages ...string) string {
	return "{\n    \"Messages\": [" + strings.Join(messages, ",") + "]\n}\n"
}

func TestEveryShapeAndEncodingGivesTheSameMessages(t *testing.T) {
	none := map[string]wire.Attribute{}
	want := []wire.Message{
		{Attempts: 3, Content: wire.Content{
			Key: "order-1", Group: "g", SentAt: wire.UTC(time.UnixMilli(1600000000123)),
			Attributes: map[string]wire.Attribute{"raw": {Type: "Binary.x", Value: []byte{0, 255}}, "n": {Type: "Number", Value: []byte("1.50")}},
			System:     map[string]wire.Attribute{"SenderId": {Value: []byte("me")}, "AWSTraceHeader": {Value: []byte("t")}},
		}},
		{Content: wire.Content{Body: new("hello"), Key: "sqs:id-2", Attributes: none, System: none}},
	}
	want[0].SetBody([]byte("é😀 {\"}\r\n"))
	for shape, text := range map[string]string{
		"one reply":        reply(full, plain),
		"many, some empty": "\n{}\n" + reply(full) + reply() + "\n" + reply(plain) + `{"Messages": null}`,
		"JSON Lines":       strings.ReplaceAll(full, "\n", "") + "\n\n" + plain,
		"--query Messages": "[" + full + "]\nnull\n[\n" + plain + "\n]\n",
		"jq -s":            "[" + reply(full) + "," + reply(plain) + "]",
		"joined files":     reply(full) + "\ufeff" + reply(plain),
		"boto3":            `{"ResponseMetadata": {"HTTPStatusCode": 200}, "Messages": [` + full + "," + plain + "]}",
	} {
		windows := "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")
		for i, saved := range []string{text, windows, inUTF16(binary.LittleEndian, windows), inUTF16(binary.BigEndian, windows)} {
			if got, again, err := readAll(iotest.OneByteReader(strings.NewReader(saved))); err != nil || again != 0 || !reflect.DeepEqual(got, want) {
				t.Errorf("%s, encoding %d: got %+v, %d, %v", shape, i, got, again, err)
			}
		}
	}
	for _, empty := range []string{"", "\n", "\ufeff", "\xff\xfe", "{}", "null", "[]"} {
		if got, _, err := readAll(strings.NewReader(empty)); len(got) > 0 || err != nil {
			t.Errorf("%q: got %v, %v", empty, got, err)
		}
	}
}

func TestOnlyTheSameMessageCountsAsARepeat(t *testing.T) {
	receivedAgain := strings.NewReplacer(`"3"`, `"4"`, `"r"`, `"another"`).Replace(full)
	sentAgainLater := strings.Replace(full, "id-1", "id-3", 1)
	got, again, err := readAll(strings.NewReader(reply(full, plain) + reply(receivedAgain, sentAgainLater, plain) + `{"Body": "a"} {"Body": "a"}`))
	var keys []string
	for _, m := range got {
		keys = append(keys, m.Key)
	}
	if want := []string{"order-1", "sqs:id-2", "sqs:id-3", "", ""}; err != nil || again != 2 || !slices.Equal(keys, want) {
		t.Errorf("got the keys %q, %d again, %v", keys, again, err)
	}
}

func TestBadInputNamesItsLineAndCause(t *testing.T) {
	attribute := func(value string) string { return `{"Body": "b", "MessageAttributes": {"a": ` + value + `}}` }
	for text, words := range map[string]string{
		reply(plain) + "{\"Messages\": [\n" + plain: "line 4: the file ends in the middle",
		"[" + plain:                            "ends in the middle",
		plain + "]":                            "--output json",
		"MESSAGES\thello":                      "line 1: this is no reply or message in JSON",
		"Messages:\n- Body: hello":             "--output json",
		`["a body"]`:                           "--query",
		plain + "\n\nAn error occurred (Throt": "line 3: this is an error that aws printed",
		"{\n\"Body\": \"wrap\nped\"}":          "line 1: a string does not end on line 2",
		inUTF16(binary.LittleEndian, plain):    "lacks a byte order mark",
		plain + "\n" + "\xff\xfe{\x00":         "line 2: the file looks like UTF-16",
		"\xff\xfe" + inUTF16(binary.LittleEndian, `{"Body": "`) + "\x00\xd8" + inUTF16(binary.LittleEndian, `a"}`): "broken character",
		"{\"Body\": \"caf\xe9\"}":             "not UTF-8",
		`{"Body": "\ud83d"}`:                  "half of a character",
		`{"Body": 7}`:                         "Body cannot be a JSON number",
		`{"Body": "a",}`:                      "invalid character",
		`{"MessageId": "x"}`:                  `message "x": a message has no Body`,
		reply("null"):                         "has no Body",
		`{"body": "an export", "group": "g"}`: `unknown field "group"`,
		`{"Body": "b", "Attributes": {"SentTimestamp": "soon"}}`:          "SentTimestamp",
		`{"Body": "b", "Attributes": {"ApproximateReceiveCount": "-1"}}`:  "ApproximateReceiveCount",
		attribute(`{"StringValue": "v"}`):                                 "needs a DataType",
		attribute(`{"DataType": "String", "StringListValues": ["v"]}`):    "cannot be a list",
		attribute(`{"DataType": "Binary", "StringValue": "v"}`):           "needs one value",
		attribute(`{"DataType": "Binary", "BinaryValue": "not base64"}`):  "base64",
		strings.Replace(plain, "hello", "h├⌐llo", 1):                      "MD5OfBody does not match",
		strings.Replace(full, "{", `{"MD5OfMessageAttributes": "00",`, 1): "MD5OfMessageAttributes does not match",
		reply(plain) + `{"MessageId": "id-2", "Body": "other"}`:           `line 4: message "id-2": line 1 has it with another body`,
		full + strings.Replace(full, `"MessageGroupId": "g",`, "", 1):     "another body, group or attributes",
		`{"Messages": [` + strings.Repeat("{},", maxValues) + `{}]}`:      "JSON values",
	} {
		if _, _, err := readAll(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%.100q: got %v, want %q", text, err, words)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat("a", len(p))), nil
}

func TestAnObjectHasALimit(t *testing.T) {
	if _, _, err := readAll(io.MultiReader(strings.NewReader(`{"Body": "`), endless{})); err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Error(err)
	}
}

func TestAFailedReadIsNotTheEnd(t *testing.T) {
	failure := errors.New("the disk failed")
	for _, before := range []string{"", "{", plain, plain + "\n"} {
		if _, _, err := readAll(io.MultiReader(strings.NewReader(before), iotest.ErrReader(failure))); !errors.Is(err, failure) {
			t.Errorf("after %q: %v", before, err)
		}
	}
}

// What is read once is read twice as the same messages, and any text comes through as a body.
func FuzzReader(f *testing.F) {
	for _, seed := range []string{reply(full, plain), "[" + plain + "]null", inUTF16(binary.LittleEndian, "\ufeff"+full), `{"Body": "\\"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if once, _, err := readAll(strings.NewReader(text)); err == nil && utf8.ValidString(text) {
			twice, _, err := readAll(strings.NewReader(text + "\n" + text))
			if err != nil || len(twice) < len(once) || len(once) > 0 && !reflect.DeepEqual(twice[:len(once)], once) {
				t.Errorf("once it gives %+v, and twice %+v, %v", once, twice, err)
			}
		}
		if !utf8.ValidString(text) {
			return
		}
		quoted, _ := json.Marshal(text)
		got, _, err := readAll(strings.NewReader(reply(`{"Body": `+string(quoted)+`}`) + plain))
		if err != nil || len(got) != 2 {
			t.Fatalf("as a body: %+v, %v", got, err)
		}
		if body, _ := got[0].Bytes(); string(body) != text {
			t.Errorf("the body became %q", body)
		}
	})
}
