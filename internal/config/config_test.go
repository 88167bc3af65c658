package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/declare"
	"github.com/vowq/vowq/internal/wire"
)

const sample = `data = "/from/toml"
nsq_tcp = "off"
lookupd = ["a", "b"]

[keys.mailer]
secret = "hush"
receive = ["emails*"]
send = "audit"

[queues.emails]
visibility = "2m"
Max-In-Flight = 70

[topics.orders]
subscribers = ["emails"]

[queues.emails.groups."Acme.com"]
rate = 5
Max-In-Flight = 0
paused = false
`

func someFlags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.String("data", "", "")
	flags.String("nsq-tcp", "", "")
	flags.Int("size", 0, "")
	flags.StringArray("lookupd", nil, "")
	flags.StringArray("key", nil, "")
	return flags
}

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// asSaved returns text as various editors save it.
func asSaved(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	return map[string]string{"plain": text, "CRLF": crlf, "BOM": "\uFEFF" + crlf, "UTF-16": wide}
}

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for how, text := range asSaved(sample) {
		path, flags := save(t, text), someFlags()
		if err := flags.Set("data", "/from/flag"); err != nil {
			t.Fatal(err)
		}
		got, err := new(Reader).Read(path, flags)
		want := &File{
			Keys: []auth.Key{{ID: "mailer", Secret: "hush", Grants: []auth.Grant{{Right: auth.Receive, Pattern: "emails*"}, {Right: auth.Send, Pattern: "audit"}}}},
			Declared: declare.Declarations{
				{
					Origin: path + ":10: queues.emails", Name: "emails", Settings: wire.Change{Visibility: new(wire.Duration(2 * time.Minute)), MaxInFlight: new(70)},
					Groups: []declare.Group{{Name: "Acme.com", Rate: new(5.0), MaxInFlight: new(0), Paused: new(false)}},
				},
				{Origin: path + ":14: topics.orders", Name: "orders", Topic: true, Subscribers: []string{"emails"}},
			},
			SecretFiles: []string{path},
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", how, got, err)
		}
		for name, value := range map[string]string{"data": "/from/flag", "nsq-tcp": "off", "lookupd": "[a,b]"} {
			if got := flags.Lookup(name).Value.String(); got != value {
				t.Errorf("%s: --%s is %s", how, name, got)
			}
		}
	}
}

func TestAMistakeNamesItsLineAndKey(t *testing.T) {
	for text, want := range map[string]string{
		"\ndta = 1":                                    "f:2: dta: unknown key",
		"size = 'many'":                                `f:1: size: invalid argument "many"`,
		"data = ['a', 'b']":                            "f:1: data: this takes one value",
		"data = 'a'\ndata = 'b'":                       "f:2: data: ",
		"\n\ndata = \"C:\\queues\"":                    "f:3: data: ",
		"[[queues]]\nname = 'q'":                       "f:1: queues: this must be a table",
		"[queues.q]\nrate = 1\nvisiblity = 3":          "f:3: queues.q.visiblity: unknown setting",
		"[queues.q]\nrate = 'fast'":                    "f:2: queues.q.rate: this takes a value of type float64, not a string",
		"[queues.q]\ndelay = 'soon'":                   `f:2: queues.q.delay: "soon" is not a duration`,
		"[queues.q]\nrate = 1\nvisibility = '13h'":     "f:3: queues.q.visibility: visibility timeout is 0s to 12h",
		"[queues]\n\nq = { max_attempts = 3 }":         "f:3: queues.q.max_attempts: max attempts needs a dead-letter queue",
		"[topics.t]\nretention = '1d'\nGroup-Rate = 2": "f:3: topics.t.Group-Rate: group_rate is a setting of queues",
		"[queues.q]\nretention = 7":                    `f:2: queues.q.retention: retention needs its unit, as in "7d"`,
		"[topics.t]\nRetention = '0.5'":                "f:2: topics.t.Retention: retention needs its unit",
		"[queues.q]\nretention = 0\nx = 1":             "f:3: queues.q.x: unknown setting",
		"[queues.q.groups.g]\nrate = 'fast'":           "f:2: queues.q.groups.g.rate: this takes a number",
		"[queues.q.groups.g]\nmax_messages = -1":       "f:2: queues.q.groups.g.max_messages: a group's max",
		"[queues.q.groups.g]\ndelay = 1":               "f:2: queues.q.groups.g.delay: unknown key",
		"[queues.q.groups.a.com]":                      "f:1: queues.q.groups.a.com: a name that holds a dot goes in quotes",
		"[queues.q.groups.'']":                         "f:1: queues.q.groups.: a group's name is",
		"[topics.t.groups.g]":                          "f:1: topics.t.groups: only a queue has groups",
		"[queues.'a b']":                               "f:1: queues.a b: queue name",
		"[keys.k]\nsend = ['*']":                       "f:1: keys.k: key \"k\" needs both",
		"[keys.k]\nsecret = hush":                      "f:2: secret: ",
		"[keys.k]\nsecret = 'hush'\nsend = ['[']":      "f:1: keys.k: key \"k\": pattern",
		"[keys.k]\nsecret = 'hush'\nwrite = ['*']":     "f:3: keys.k.write: unknown key",
		"[keys.k]\nsecret 'hush=='":                    "f:2: expected '='",
		"[keys.k]\nhush=":                              "f:2: ",
		"[keys.k]\nhush==":                             "f:2: ",
		"[keys.'k:hush']\nsend = '*'":                  "f:1: keys: write [keys.ID]",
		"[keys.k]\nsecret = 'hush'\nsecret_file = 'f'": "f:3: keys.k.secret_file: a key has one secret",
		"\nkey = 'hush'":                               "f:2: key: a key is written ID:SECRET",
		"[queues.a.fifo]":                              "f:1: queues.a.fifo: a name that holds a dot goes in quotes",
		"[keys.k]\nsecret_file = '/no/such/secrets'":   "f:2: keys.k.secret_file: open /no/such/secrets",
	} {
		_, err := new(Reader).parse("f", []byte(text), someFlags())
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestAnEmptyFileDoesNotStartAnOpenBroker(t *testing.T) {
	for how, text := range asSaved("\n") {
		if _, err := new(Reader).Read(save(t, text), someFlags()); err == nil || !strings.HasSuffix(err.Error(), "is empty") {
			t.Errorf("%s: got %v", how, err)
		}
	}
}

func TestKeyFiles(t *testing.T) {
	for how, text := range asSaved("# who may\n\na:one\n b:two:2 \n") {
		keys, err := new(Reader).ReadKeys(save(t, text))
		if err != nil || len(keys) != 2 || keys[0].ID != "a" || keys[0].Secret != "one" || keys[1].Secret != "two:2" {
			t.Errorf("%s: got %v, %v", how, keys, err)
		}
	}
	for text, want := range map[string]string{"\n": "holds no key", "a:one\nhush\n": ":2: a key is written ID:SECRET"} {
		if _, err := new(Reader).ReadKeys(save(t, text)); err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, text []byte) {
		if strings.Contains(strings.ToLower(string(text)), "file") {
			return // it would read files that the fuzzer names
		}
		if _, err := new(Reader).parse("f", text, someFlags()); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("an error without the file's name: %v", err)
		}
	})
}
