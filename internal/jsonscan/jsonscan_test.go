package jsonscan

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
)

func TestCountPassesOverStrings(t *testing.T) {
	if commas, containers := Count([]byte(`{"a,[": [1,"\",{\\",{}], "b":true}`)); commas != 3 || containers != 3 {
		t.Errorf("got %d commas and %d containers, want 3 and 3", commas, containers)
	}
}

func TestLoneSurrogates(t *testing.T) {
	for text, want := range map[string][]int{
		`"\ud83d\ude00"`: nil, `"\\ud800"`: nil, `"\ud8`: nil, `"\`: nil,
		`"\ud83d"`: {1}, `"\ude00\ud83d"`: {1, 7}, `"\\\ud800"`: {3}, `"\ud83d\ud83d\ude00"`: {1},
	} {
		if got := slices.Collect(LoneSurrogates([]byte(text))); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func FuzzTokens(f *testing.F) {
	f.Add([]byte(`{ "a \" b" : [1e3 , null, "\\"], "\ud800": {}}`))
	f.Add([]byte(`x"\`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var joined []byte
		for token, rest := Next(text); len(token) > 0; token, rest = Next(rest) {
			joined = append(joined, token...)
		}
		var compact bytes.Buffer
		if json.Compact(&compact, text) == nil && !bytes.Equal(joined, compact.Bytes()) {
			t.Errorf("the tokens of %q are %q", text, joined)
		}
		for at := range LoneSurrogates(text) {
			if !bytes.HasPrefix(text[at:], []byte(`\u`)) {
				t.Errorf("%q has no escape at %d", text, at)
			}
		}
	})
}
