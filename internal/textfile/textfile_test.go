package textfile

import "testing"

func TestDecodeConvertsOnlyWhatIsMarked(t *testing.T) {
	for data, want := range map[string]string{
		"": "", "a": "a", "é\xff": "é\xff",
		"\uFEFF": "", "\uFEFFé\xff": "é\xff", "a\uFEFF": "a\uFEFF",
		"\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é",
	} {
		if got, err := Decode([]byte(data)); err != nil || string(got) != want {
			t.Errorf("%q: got %q, %v; want %q", data, got, err, want)
		}
	}
}

func TestBrokenUTF16IsRefused(t *testing.T) {
	for _, data := range []string{"\xff\xfea", "\xff\xfe\x00\xd8a\x00"} {
		if got, err := Decode([]byte(data)); err == nil {
			t.Errorf("%q was read as %q", data, got)
		}
	}
}
