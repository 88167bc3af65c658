package queue

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestScripts runs testdata/*.txt. A line is a command and, after "->", what it
// must answer. Bodies name messages, "a#2" is the second delivery of a, "a#2=1"
// shows that one was snoozed, and "@t" is a topic. Every line is committed, but for a receive:
// "crash" forgets one that no other line has followed.
func TestScripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no scripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			s := script{rig: newRig(t), receipts: map[string]Receipt{}, ids: map[string]ID{}}
			for i, line := range strings.Split(string(must(os.ReadFile(file))), "\n") {
				command, want, _ := strings.Cut(line, "->")
				words := strings.Fields(command)
				if len(words) == 0 || words[0] == "#" {
					continue
				}
				got, err := s.run(words)
				if err != nil {
					got = "error: " + messageIDs.ReplaceAllString(err.Error(), "ID")
				}
				if got != strings.TrimSpace(want) {
					t.Fatalf("%s:%d: %s\ngot: %s", file, i+1, line, got)
				}
				if s.catchUp(); words[0] != "receive" {
					s.verify()
				}
			}
		})
	}
}

var messageIDs = regexp.MustCompile(`\b[0-9a-f]{16}\b`)

type script struct {
	*rig
	receipts map[string]Receipt
	ids      map[string]ID

	kind    Kind
	name    string
	args    []string
	options map[string]string
}

func (s *script) duration(option string) time.Duration {
	return must(time.ParseDuration(cmp.Or(s.options[option], "0s")))
}

func (s *script) number(option, otherwise string) int {
	return must(strconv.Atoi(cmp.Or(s.options[option], otherwise)))
}

func (s *script) parse(words []string) {
	s.kind, s.name, s.args, s.options = Queue, "", nil, map[string]string{}
	for i, word := range words {
		if option, value, found := strings.Cut(word, "="); found {
			s.options[option] = value
		} else if i > 0 {
			s.args = append(s.args, word)
		} else if s.name, found = strings.CutPrefix(word, "@"); found {
			s.kind = Topic
		}
	}
}

func (s *script) run(words []string) (string, error) {
	s.parse(words[1:])
	switch words[0] {
	case "create":
		settings := DefaultSettings()
		_ = s.setFields(&settings)
		return unless(s.Create(s.kind, s.name, settings))
	case "set":
		return "", s.Configure(s.kind, s.name, s.setFields)
	case "drop":
		return "", s.Drop(s.kind, s.name)
	case "purge":
		n, err := s.Purge(s.kind, s.name, s.options["keys"] != "")
		return strconv.Itoa(n), err
	case "subscribe":
		sub := Subscription{Queue: s.args[0], Wrapped: s.options["wrapped"] != "", Outlives: s.options["outlives"] != ""}
		return "", s.AsOwner(func() error { return s.Subscribe(s.name, sub) })
	case "unsubscribe":
		return unless(s.Unsubscribe(s.name, s.args[0]))
	case "send":
		return s.sendBodies()
	case "receive":
		want := Want{Max: s.number("max", "100"), Visibility: s.duration("for"), NoQueueVisibility: s.options["for"] != "", HoldLimit: s.duration("limit")}
		want.OnePerGroup = s.options["one"] != ""
		got, err := s.Receive(s.name, want, nil)
		return s.list(got.Deliveries, true), err
	case "peek":
		status := map[string]Status{"ready": Ready, "in_flight": InFlight, "delayed": Delayed, "any": AnyStatus}[s.args[0]]
		shown, err := s.Peek(s.kind, s.name, status, uint64(s.number("after", "0")), s.number("max", "100"))
		return s.list(shown, false), err
	case "delete", "release", "extend", "discard", "reject":
		return s.settleAll(map[string]Action{"delete": Delete, "release": Release, "extend": Extend, "discard": Discard, "reject": Reject}[words[0]])
	case "cancel":
		return unless(s.Cancel(s.kind, s.name, s.ids[s.args[0]], uint64(s.number("sequence", "0"))))
	case "redrive":
		_, err := s.StartRedrive(s.name, s.options["to"], float64(s.number("rate", "0")))
		return "", err
	case "stop-redrive":
		_, err := s.CancelRedrive(s.name, 0)
		return "", err
	case "check-no-sources":
		return "", s.CheckNoSources(s.name)
	case "preview":
		count, err := s.PreviewConfigure(s.kind, s.name, s.setFields)
		if err != nil {
			return "", err
		}
		return strconv.Itoa(count()), nil
	case "start-at-format-1":
		s.rig = newRigOfFormatOne(s.t)
	case "raise-format":
		s.RaiseFormat(Format)
	case "sources":
		return fmt.Sprint(s.DeadLetterSources(s.name)), nil
	case "show":
		return s.showFields()
	case "wait":
		s.wait(must(time.ParseDuration(s.name)))
	case "checkpoint":
		s.takeCheckpoint()
	case "crash":
		s.crash()
		s.DropEphemeral()
	default:
		return s.runJobCommand(words[0])
	}
	return "", nil
}

func unless(did bool, err error) (string, error) {
	if did {
		return "", err
	}
	return "no", err
}

// setFields sets the fields of Settings that the options name.
func (s *script) setFields(settings *Settings) error {
	for name, value := range s.options {
		switch field := reflect.ValueOf(settings).Elem().FieldByName(name); field.Interface().(type) {
		case time.Duration:
			field.SetInt(int64(s.duration(name)))
		case string:
			field.SetString(value)
		case map[string]string:
			key, text, _ := strings.Cut(value, ":")
			field.Set(reflect.ValueOf(map[string]string{key: text}))
		default:
			must(fmt.Sscan(value, field.Addr().Interface()))
		}
	}
	return nil
}

// showFields prints the fields of Info that the arguments name.
func (s *script) showFields() (string, error) {
	info, err := s.Info(s.kind, s.name)
	var values []string
	for _, name := range s.args {
		if name == "Redrive" {
			task := info.Redrives[0]
			values = append(values, strings.TrimSpace(fmt.Sprintf("%s %d+%d/%d %s", task.Status, task.Moved, task.Skipped, task.Total, task.Failure)))
		} else {
			values = append(values, fmt.Sprint(reflect.ValueOf(info).FieldByName(name)))
		}
	}
	return strings.Join(values, " "), err
}

// sendBodies sends each "body" or "body/group", and answers only for those that are not simply stored.
func (s *script) sendBodies() (string, error) {
	var messages []Message
	for _, arg := range s.args {
		body, group, _ := strings.Cut(arg, "/")
		messages = append(messages, Message{
			Body: []byte(body), Group: group, Key: s.options["key"], KeyPerGroup: s.options["scope"] != "",
			Delay: s.duration("delay"), NoQueueDelay: s.options["delay"] != "", Skip: strings.Fields(s.options["skip"]),
			Priority: s.number("priority", "0"), Unique: s.options["unique"], MaxWait: s.duration("max_wait"), At: s.at(),
			IfPending: map[string]IfPending{"replace": Replace, "skip": Skip}[s.options["pending"]],
		})
	}
	sent, err := s.send(s.kind, s.name, messages...)
	var repeats []string
	for i, answer := range sent {
		switch body := string(messages[i].Body); {
		case answer.Repeat:
			repeats = append(repeats, body+" repeats "+s.bodyOf(answer.ID))
		case answer.Effect == Kept:
			repeats = append(repeats, body+" keeps "+s.bodyOf(answer.ID))
		case answer.Effect == Replaced:
			repeats, s.ids[body] = append(repeats, body+" replaces"), answer.ID
		default:
			s.ids[body] = answer.ID
		}
	}
	return strings.Join(repeats, ", "), err
}

func (s *script) list(deliveries []Delivery, received bool) string {
	var names []string
	for _, d := range deliveries {
		body := string(s.content(&d).Body)
		if d.ID != s.ids[body] {
			s.t.Fatalf("%s has id %s, but was sent as %s", body, d.ID, s.ids[body])
		}
		name := fmt.Sprintf("%s#%d", body, d.Deliveries)
		if received {
			s.receipts[name] = must(ParseReceipt(d.Receipt.String()))
			s.receipts[s.options["as"]] = d.Receipt
		}
		if d.Attempts != d.Deliveries {
			name += fmt.Sprintf("=%d", d.Attempts)
		}
		if d.LastError == timeoutError && received {
			d.LastError = "" // a peek shows it
		}
		if notes := strings.TrimSpace(d.Source + " " + d.LastError); notes != "" {
			name += "(" + notes + ")"
		}
		if d.Wrapped {
			name = "[" + name + "]"
		}
		names = append(names, name)
	}
	return cmp.Or(strings.Join(names, " "), "nothing")
}

// settleAll answers only if some outcome is not Done.
func (s *script) settleAll(action Action) (string, error) {
	var list []Settlement
	for _, name := range s.args {
		list = append(list, Settlement{
			Action: action, Receipt: s.receipts[name], Duration: s.duration("for"), Error: s.options["error"],
			OnlyInFlight: s.options["strict"] != "", Exact: s.options["exact"] != "",
			Snooze: s.options["snooze"] != "", DefaultBackoff: s.options["backoff"] != "", PauseGroup: s.duration("pause"),
		})
	}
	err := s.Settle(s.name, list)
	var outcomes []string
	allDone := true
	for _, settled := range list {
		outcomes, allDone = append(outcomes, settled.Outcome.String()), allDone && settled.Outcome == Done
	}
	if allDone {
		return "", err
	}
	return strings.Join(outcomes, " "), err
}
