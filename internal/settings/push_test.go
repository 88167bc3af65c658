package settings

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const aSecret = "whsec_c2VzYW1lc2VzYW1lc2VzYW1lc2VzYW1l"

func TestABadPushSettingIsNamedAndNotQuoted(t *testing.T) {
	url := func(text string) Change { return Change{PushURL: &text} }
	secret := func(text string) Change { return Change{PushSecret: &text} }
	header := func(name, value string) Change { return Change{PushHeaders: map[string]*string{name: &value}} }
	for want, changes := range map[string][]Change{
		"whole http or https URL": {url("example.com/sesame"), url("file:///sesame"), url("http:///sesame"), url("http://a:sesame"), url("http://a/%sesame")},
		"without spaces":          {url("http://a/sesame\r\nX: 1"), url("http://a/?sesame HTTP/1.1"), url("http://a/\xffsesame")},
		"has a #":                 {url("http://a/#sesame")},
		"1 to 65535":              {url("http://a:0/sesame"), url("http://a:65536/sesame")},
		"give the whole URL":      {url("http://***@a/sesame"), url("http://sesame:***@a/"), url("http://a/?b=sesame&c=***")},
		"at most 4096":            {url("http://a/" + strings.Repeat("sesame", 700))},
		"whsec_ and then":         {secret("sesame"), secret("whsec_sesame"), secret(aSecret + "!"), secret(aSecret + " sesame")},
		"1 to 4 secrets":          {secret(" "), secret(strings.Repeat(aSecret+" ", 5))},
		"not shown":               {secret(Hidden), header("a", Hidden)},
		"not one that HTTP":       {header("a: sesame", ""), header("", "sesame"), header("a\r\nb", "sesame")},
		"line break":              {header("a", "sesame\r\nb: 1"), header("a", "sesame\x00")},
		"sets itself":             {header("HOST", "sesame"), header("Webhook-Id", "sesame"), header("vowq-attempts", "sesame"), header("Content-Length", "1")},
		"twice":                   {{PushHeaders: map[string]*string{"a": new("sesame"), "A": new("sesame")}}},
		"at most 32 headers":      {header("a", strings.Repeat("sesame", 3000))},
		"<nil>":                   {url("HTTPS://[::1]:8443/é?a"), secret(aSecret + "\n" + aSecret + "\n"), header("Authorization", "a\tb")},
	} {
		for i, change := range changes {
			if got := fmt.Sprint(change.Check(Queues)); !strings.Contains(got, want) || strings.Contains(got, "sesame") || strings.Contains(got, aSecret[6:]) {
				t.Errorf("%s, case %d: got %s", want, i, got)
			}
		}
	}
}

func TestHeadersMergeWhateverTheirCase(t *testing.T) {
	v := Values{PushHeaders: map[string]string{"Aa": "1", "Bb": "2", "Cc": "3", "Dd": "4"}}
	(&Change{PushHeaders: map[string]*string{"aa": new("5"), "bb": nil, "cc": new(Hidden)}}).Apply(&v)
	if got := fmt.Sprint(v.PushHeaders); got != "map[Dd:4 aa:5 cc:3]" {
		t.Errorf("got %s", got)
	}
}

func TestWhichHeadersANewURLWouldTakeAlong(t *testing.T) {
	const old, other = "https://u:p@a/hook?k=v", `"push_url": "https://b/", `
	for _, test := range []struct{ stored, change, want string }{
		{old, `"push_headers": {"C": "1"}`, ""},
		{old, `"push_url": ""`, ""},
		{old, `"push_url": "https://***@a/hook?k=***", "push_headers": {"A": "***"}`, ""},
		{old, `"push_url": "HTTPS://b@a:443/other"`, ""},
		{old, `"push_url": "https://a@b/hook"`, "A B"},
		{old, `"push_url": "https://a.b/hook"`, "A B"},
		{old, `"push_url": "https://a:444/hook"`, "A B"},
		{old, `"push_url": "http://a:443/hook"`, "A B"},
		{"", `"push_url": "https://a/hook"`, "A B"},
		{old, other + `"push_headers": {"A": "1", "C": "1"}`, "B"},
		{old, other + `"push_headers": {"A": "***", "b": "***"}`, "A b"},
		{old, other + `"push_headers": {"A": null, "a": "***", "B": null}`, "a"},
		{old, other + `"push_headers": {"a": "sesame", "b": null}`, ""},
	} {
		var change Change
		if err := json.Unmarshal([]byte("{"+test.change+"}"), &change); err != nil {
			t.Fatal(err)
		}
		v := Values{PushURL: test.stored, PushHeaders: map[string]string{"A": "sesame", "B": "sesame"}}
		if got := strings.Join(change.HeadersTakenAlong(&v), " "); got != test.want {
			t.Errorf("%s on %q takes %q along, want %q", test.change, test.stored, got, test.want)
		}
	}
}

func FuzzWhatIsShownHidesSecretsAndCanBeWrittenBack(f *testing.F) {
	f.Add("https://a:sesame@example.com/hook?token=sesame&sesame&", aSecret, "X-Token", "sesame")
	f.Add("http://sesame@[::1]/a@b?", "", "a", "")
	f.Fuzz(func(t *testing.T, url, secret, name, value string) {
		v := Defaults()
		if v.PushURL, v.PushSecret, v.PushHeaders = url, secret, map[string]string{name: value}; v.Check(Queues) != nil {
			return
		}
		shown, _ := json.Marshal(v.Show())
		if url == "https://a:sesame@example.com/hook?token=sesame&sesame&" && !strings.Contains(name, "sesame") && strings.Contains(string(shown), "sesame") ||
			secret != "" && v.Show().PushSecret != Hidden || v.Show().PushHeaders[name] != Hidden {
			t.Errorf("shown as %s", shown)
		}
		var change Change
		if err := json.Unmarshal(shown, &change); err != nil {
			t.Fatal(err)
		}
		after := v
		if altered := change.Apply(&after); altered != nil || !reflect.DeepEqual(after, v) {
			t.Errorf("writing %s back altered %v", shown, altered)
		}
	})
}
