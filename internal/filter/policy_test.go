package filter

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// Each case is a policy, messages that it matches, and messages that it does not.
var cases = []struct{ policy, yes, no string }{
	{`{}`, `{} {"a":1}`, ``},
	{`{"a":["x",1,true,null]}`, `{"a":"x"} {"a":1.0} {"a":true} {"a":null} {"a":["y",["x"]]}`, `{"a":"X"} {"a":"1"} {"b":"x"} {"a":{}} {"a":[]}`},
	{`{"a":[1],"b":[2]}`, `{"a":1,"b":2}`, `{"a":1}`},
	{`{"a":[{"prefix":"ab"},{"suffix":"yz"}]}`, `{"a":"abc"} {"a":"xyz"}`, `{"a":"yzab"} {"a":1}`},
	{`{"a":[{"equals-ignore-case":"é"}]}`, `{"a":"É"}`, `{"a":"e"}`},
	{`{"a":[{"wildcard":"a*b*ba"}]}`, `{"a":"abba"} {"a":"a-b-ba"}`, `{"a":"aba"} {"a":"abbax"} {"a":"xabba"}`},
	{`{"a":[{"wildcard":"a"}]}`, `{"a":"a"}`, `{"a":"aa"}`},
	{`{"a":[{"cidr":"10.0.0.0/24"}]}`, `{"a":"10.0.0.255"}`, `{"a":"10.0.1.0"} {"a":"x"}`},
	{`{"a":[{"anything-but":["x",1]}]}`, `{"a":"y"} {"a":["x","y"]}`, `{"a":"x"} {"a":[1]} {"b":1}`},
	{`{"a":[{"anything-but":{"prefix":"x"}}]}`, `{"a":"yx"}`, `{"a":"xy"}`},
	{`{"a":[{"numeric":[">",0,"<=",5]}]}`, `{"a":0.1} {"a":5}`, `{"a":0} {"a":5.1} {"a":"1"}`},
	{`{"a":[{"numeric":["=",3e2]},{"numeric":["<",0]}]}`, `{"a":300} {"a":-1}`, `{"a":0}`},
	{`{"a":[{"exists":true}]}`, `{"a":0} {"a":["x"]}`, `{"b":1} {"a":null} {"a":""} {"a":{"b":1}}`},
	{`{"a":[{"exists":false}]}`, `{"b":1}`, `{"a":1} {}`},
	{`{"a":{"b":[1],"c":[{"exists":false}]}}`, `{"a":{"b":1}} {"a":[{"b":2},{"b":1}]}`, `{"a":{"b":1,"c":1}} {"b":1} {"a":1}`},
	{`{"a":[1],"$or":[{"b":[1]},{"c":{"d":[1]}}]}`, `{"a":1,"b":1} {"a":1,"c":{"d":1}}`, `{"a":1} {"b":1}`},
	{`{"$or":[{"prefix":"a"},{"prefix":"b"}]}`, `{"$or":"b"}`, `{"prefix":"a"}`},
	{`{"a.b":["x"]}`, `{"a":{"b":"x"}} {"a.b":"x"} {"a":[{"b":"y"},{"b":"x"}]} {"a":{"b":"x"},"a.b":"y"}`, `{"a":"x"} {"ab":"x"} {"a.b.c":"x"} {"a.b.":"x"}`},
	{`{"a.b":[1],"a":{"c":[2]}}`, `{"a":{"b":1},"a.c":2} {"a":[{"b":0},{"b":1}],"a.c":2} {"a":[{"b":1,"c":2}]}`, `{"a.b":1} {"a":[{"b":1},{"c":2}]}`},
	{`{"a.b":[1,2],"a":{"b":[2,3]}}`, `{"a.b":2}`, `{"a.b":1} {"a.b":3}`},
	{`{"a":["x"],"a.b":[1]}`, `{"a":"x","a.b":1}`, `{"a":"x"} {"a.b":1}`},
	{`{"a":[{"exists":false}]}`, `{"a.b":1} {"a.b":1,"a":{}}`, `{"a":1,"a.b":1}`},
	{`{"a..b":[1]}`, `{"a":{"":{"b":1}}} {"a.":{"b":1}}`, `{"a.b":1}`},
	{`{"a.b":{"$or":[{"c":[1]},{"d":[1]}]},"a":{"b":{"$or":[{"e.f":[1]},{"g":[1]}]}}}`, `{"a.b.c":1,"a":{"b.e":{"f":1}}}`, `{"a.b.c":1} {"a.b.g":1}`},
}

func TestMatch(t *testing.T) {
	for _, c := range cases {
		policy, err := parse(c.policy, true)
		if err != nil {
			t.Fatalf("%s: %v", c.policy, err)
		}
		for want, messages := range map[bool]string{true: c.yes, false: c.no} {
			for text := range strings.FieldsSeq(messages) {
				var message map[string]any
				if err := json.Unmarshal([]byte(text), &message); err != nil || policy.Match(message) != want {
					t.Errorf("%s on %s: want %v (%v)", c.policy, text, want, err)
				}
			}
		}
	}
}

func decoded(t *testing.T, text string) (message map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &message); err != nil {
		t.Fatal(err)
	}
	return message
}

func parsed(t *testing.T, text string, forBody bool) *Policy {
	t.Helper()
	policy, err := parse(text, forBody)
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func TestADotIsAPathHoweverTheKeyIsSplit(t *testing.T) {
	spellings := []string{`{"a.b.c":%s}`, `{"a":{"b.c":%s}}`, `{"a.b":{"c":%s}}`, `{"a":{"b":{"c":%s}}}`}
	for _, inPolicy := range spellings {
		for _, inBody := range spellings {
			for rule, want := range map[string]bool{`["x"]`: true, `["y"]`: false, `[{"exists":true}]`: true, `[{"exists":false}]`: false} {
				policy, body := fmt.Sprintf(inPolicy, rule), fmt.Sprintf(inBody, `"x"`)
				if parsed(t, policy, true).Match(decoded(t, body)) != want {
					t.Errorf("%s on %s: want %v", policy, body, want)
				}
			}
		}
	}
}

func TestADotInAnAttributesNameIsNoPath(t *testing.T) {
	name := strings.Repeat("a.", 2*maxDepth) + "b"
	if !parsed(t, `{"`+name+`":["x"],"a":[{"exists":false}]}`, false).Match(map[string]any{name: "x"}) {
		t.Error("no match")
	}
}

// Pairing each element of an array with each key beside it would take their product.
func TestEachValueOfABodyIsTestedOnce(t *testing.T) {
	const n = 1000
	policy, tests := parsed(t, `{"a.b.c":["x"]}`, true), 0
	policy.below("a", "b").leaves["c"] = [][]condition{{func(any) bool { tests++; return false }}}
	list := func(element string) string { return "[" + strings.Repeat(element+",", n-1) + element + "]" }
	policy.Match(decoded(t, `{"a":`+list(`{"b.c":1}`)+`,"a.b":`+list(`{"c":1}`)+`,"a.b.c":`+list("1")+`}`))
	if tests != 3*n {
		t.Errorf("%d tests of %d values", tests, 3*n)
	}
}

func TestRefusals(t *testing.T) {
	const six = "[1,2,3,4,5,6]"
	for policy, words := range map[string]string{
		`null`: "JSON object", `{"a":1}`: "object or an array", `{"a":[]}`: "empty arrays", `{"a":{}}`: "empty objects",
		`{"a":[[1]]}`: "match value", `{"a":[{"like":"x"}]}`: `"like"`, `{"a":[{"prefix":1}]}`: "must be a string",
		`{"a":[{"prefix":"a","suffix":"b"}]}`: "one key", `{"a":[{"exists":{}}]}`: "true or false", `{"a":[{"cidr":"x"}]}`: "CIDR",
		`{"a":[{"numeric":["<",1,">",0]}]}`: "followed by", `{"a":[{"numeric":[">",1,"<",1]}]}`: "bottom",
		`{"a":[{"numeric":["=",2e9]}]}`: "10^9", `{"a":[{"wildcard":"*a*b*c*"}]}`: "3 wildcards",
		`{"a":[1],"b":[1],"c":[1],"d":[1],"e":[1],"f":[1]}`:           "5 keys",
		`{"a":` + six + `,"b":` + six + `,"c":` + six + `}`:           "too complex",
		strings.Repeat(`{"a":`, 40) + "[1]" + strings.Repeat("}", 40): "levels deep",
		`{"` + strings.Repeat("a.", 40) + `a":[1]}`:                   "levels deep",
		strings.Repeat(" ", maxSize+1):                                "bytes long",
	} {
		if _, err := parse(policy, true); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%.100s: got %v, want %q", policy, err, words)
		}
	}
}

// A message matches a policy exactly if it does so one level down, inside an
// array or behind dotted keys.
func FuzzPolicy(f *testing.F) {
	for _, c := range cases {
		f.Add(c.policy, strings.Fields(c.yes)[0])
	}
	f.Fuzz(func(t *testing.T, text, messageText string) {
		var message map[string]any
		policy, err := parse(text, true)
		if err != nil || json.Unmarshal([]byte(messageText), &message) != nil || len(message) == 0 {
			return
		}
		outer, err := parse(`{"outer":`+text+`}`, true)
		dotted := map[string]any{}
		for key, value := range message {
			dotted["outer."+key] = value
		}
		want := policy.Match(message)
		if err == nil && (outer.Match(map[string]any{"outer": []any{message}}) != want || outer.Match(dotted) != want) {
			t.Errorf("%s and %s", text, messageText)
		}
	})
}
