package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// with returns the defaults with one field set.
func with(s *Setting, value any) *Values {
	v := Defaults()
	field := reflect.ValueOf(&v).Elem().FieldByName(s.GoName())
	field.Set(reflect.ValueOf(value).Convert(field.Type()))
	return &v
}

// someValue is in range, and is neither zero nor the default.
func someValue(s *Setting) any {
	return map[Type]any{
		Period: time.Second, Count: 7, Size: 7, Rate: 7, Switch: true, QueueName: "q", Pairs: map[string]string{"a": "b"},
		URL: "https://example.com/hook", Secret: "whsec_" + strings.Repeat("A", 32), Headers: map[string]string{"a": "b"},
	}[s.Type]
}

func blamed(err error) string {
	if wrong, ok := errors.AsType[*Error](err); ok {
		return wrong.Setting
	}
	return fmt.Sprint(err)
}

func TestEveryRowIsComplete(t *testing.T) {
	for _, s := range All {
		if s.Label == "" || !strings.HasSuffix(s.Help, ".") || strings.ContainsAny(s.Help, "`|") || someValue(&s) == nil || s.For == 0 || s.Format < 1 {
			t.Errorf("%s needs a label, a plain sentence of help, a type, a scope and a format", s.Name)
		}
		if s.Type == Period && s.Max == 0 || s.Min > 0 && s.Max == 0 {
			t.Errorf("%s needs a Max", s.Name)
		}
		if s.Fixed && s.Type.IsMap() {
			t.Errorf("%s cannot be fixed, since CheckChange compares with ==", s.Name)
		}
		if s.Format > 1 && s.Default != 0 {
			t.Errorf("with a default for %s, no queue could be created in format 1", s.Name)
		}
		if s.Needs != "" && named(s.Needs) == nil || s.NotShorterThan != "" && (s.Type != Period || named(s.NotShorterThan).Type != Period) {
			t.Errorf("%s refers to a setting that does not fit", s.Name)
		}
	}
	for _, c := range Counters {
		if c.Class == "" || c.For == 0 || !strings.HasSuffix(c.Help, ".") {
			t.Errorf("%s needs a class, a scope and a sentence of help", c.Name)
		}
	}
}

// The texts have every key of format 1.
func TestStoredJSONKeepsItsBytes(t *testing.T) {
	for text, into := range map[string]any{
		`{"visibility":1,"delay":2,"retention":3,"key_window":4,"max_message_size":5,"fifo":true,"paused":true,"rate":0.5,` +
			`"max_in_flight":6,"backoff":7,"max_backoff":8,"max_attempts":9,"dead_letter":"d","max_messages":10,"max_bytes":11,` +
			`"ephemeral":true,"drop_unheard":true,"tags":{"a":"1"},"notes":{"b":"2"}}`: new(Values),
		`{"arrived":1,"arrived_bytes":2,"delivered":3,"extended":4,"released":5,"timed_out":6,"deleted":7,"cancelled":8,` +
			`"purged":9,"expired":10,"dead_lettered":11,"redriven":12,"handed_out":13,"dropped":14,"damaged":15}`: new(Counts),
		`{}`: new(Values{}.Editable()),
	} {
		err := json.Unmarshal([]byte(text), into)
		if again, _ := json.Marshal(into); err != nil || string(again) != text {
			t.Errorf("%s came back as %s, %v", text, again, err)
		}
	}
}

func TestEverySettingGoesFromAChangeToAReply(t *testing.T) {
	for _, s := range Public(Both) {
		value := someValue(s)
		if s.Type == Period {
			value = 1 // second
		}
		text, _ := json.Marshal(map[string]any{s.Name: value})
		var change Change
		if err := json.Unmarshal(text, &change); err != nil {
			t.Fatal(err)
		}
		v := Defaults()
		if altered := change.Apply(&v); !slices.Equal(altered, []string{s.Name}) || !reflect.DeepEqual(&v, with(s, someValue(s))) {
			t.Errorf("%s altered %v, and gave %+v", text, altered, v)
		}
		if altered := change.Apply(&v); altered != nil {
			t.Errorf("%s altered %v again", text, altered)
		}
		if s.Type == Secret || s.Type == Headers {
			continue
		}
		if shown, _ := json.Marshal(v.Show()); !strings.Contains(string(shown), string(text[1:len(text)-1])) {
			t.Errorf("%s is shown as %s", text, shown)
		}
	}
}

func TestAValueOutOfRangeIsBlamedOnItsSetting(t *testing.T) {
	for i := range All {
		s := &All[i]
		var bad []any
		switch s.Type {
		case Period, Count, Size:
			if bad = []any{s.Min - 1}; s.Max > 0 {
				bad = append(bad, s.Max+1)
				if err := with(s, s.Max).Check(s.For); err != nil {
					t.Errorf("%s at its Max: %v", s.Name, err)
				}
			}
		case Rate:
			bad = []any{-1, MinRate / 2, MaxRate + 1, math.NaN()}
		case Pairs:
			bad = []any{map[string]string{"\xff": ""}, map[string]string{"a": "\xff"}}
		}
		for _, value := range bad {
			if err := with(s, value).Check(s.For); blamed(err) != s.Name {
				t.Errorf("%s = %v: got %v", s.Name, value, err)
			}
		}
	}
}

func TestSettingsThatContradictEachOtherAreRefused(t *testing.T) {
	for want, change := range map[string]Change{
		"max attempts needs a dead-letter queue":    {MaxAttempts: new(3)},
		"max backoff 1s is shorter than backoff 2s": {Backoff: new(Duration(2 * time.Second)), MaxBackoff: new(Duration(time.Second))},
		"drop_unheard is a setting of topics":       {DropUnheard: new(true)},
		"<nil>":                                     {DeadLetter: new("d"), Backoff: new(Duration(time.Second))},
	} {
		if got := fmt.Sprint(change.Check(Queues)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestScopesFixedSettingsAndFormats(t *testing.T) {
	var notForTopics, fixed, newer []string
	for i := range All {
		s := &All[i]
		v := with(s, someValue(s))
		if blamed(v.Check(Topics)) == s.Name {
			notForTopics = append(notForTopics, s.Name)
		}
		if err := v.CheckChange(s.For, new(Defaults())); s.Needs == "" && err != nil {
			fixed = append(fixed, blamed(err))
		}
		if v.NewerThan(1) == s && v.NewerThan(s.Format) == nil {
			newer = append(newer, s.Name)
		}
		if err := v.CheckChange(Topics, v); s.Needs == "" && err != nil {
			t.Errorf("a stored %s blocks other changes: %v", s.Name, err)
		}
	}
	for _, c := range []struct{ got, has, lacks []string }{
		{notForTopics, []string{"delay", "rate", "backoff", "dead_letter", "group_rate", "strict_priority"}, []string{"visibility", "max_backoff", "retention"}},
		{fixed, []string{"fifo", "ephemeral"}, []string{"paused", "rate"}},
		{newer, []string{"group_rate", "group_max_in_flight", "group_max_messages", "strict_priority"}, []string{"rate", "dead_letter"}},
	} {
		for _, name := range append(c.has, c.lacks...) {
			if slices.Contains(c.got, name) != slices.Contains(c.has, name) {
				t.Errorf("%v is wrong about %s", c.got, name)
			}
		}
	}
}

func TestAChangeLeavesSharedMapsAlone(t *testing.T) {
	shared := map[string]string{"a": "1", "b": "2"}
	v := Values{Tags: shared}
	v.Editable().Tags["c"] = "3"
	(&Change{Tags: map[string]*string{"a": nil, "d": new("4")}}).Apply(&v)
	if got := fmt.Sprint(shared, v.Tags); got != "map[a:1 b:2] map[b:2 d:4]" {
		t.Errorf("got %s", got)
	}
}
