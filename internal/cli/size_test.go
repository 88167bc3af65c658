package cli

import "testing"

func TestSizes(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0", "20": "20B", "1048576": "1MiB", "256kib": "256KiB", "1.5GiB": "1.5GiB", "10 GiB": "10GiB", "1MB": "977KiB",
		"": "", "-1": "", "1,5GiB": "", "0.5": "", "9EiB": "", "1 parsec": "", // refused
	} {
		var size byteSize
		if err := size.Set(text); (err != nil) != (want == "") || err == nil && size.String() != want {
			t.Errorf("%q: got %s, %v; want %q", text, size, err, want)
		}
	}
}
