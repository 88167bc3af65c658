// Package config reads the broker's TOML file and key files. Each of its errors
// names the file, the line and the key, and none holds a secret.
package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/declare"
	"github.com/vowq/vowq/internal/settings"
	"github.com/vowq/vowq/internal/textfile"
)

// A File is what a config file holds beside values for flags.
type File struct {
	Keys      []auth.Key
	Declared  declare.Declarations
	Schedules []declare.Schedule
	// SecretFiles are the files that hold the secrets of Keys, or of push.
	SecretFiles []string
}

// A Reader reads the files of one broker. The zero Reader is for reading them once.
type Reader struct{ Endings textfile.Endings }

// Read reads the file at path. Its top-level keys set the flags of the same
// names, unless those are set already.
func (r Reader) Read(path string, flags *pflag.FlagSet) (*File, error) {
	text, err := r.readText(path)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 { // as a failed copy leaves it; the broker would start with no key
		return nil, fmt.Errorf("%s is empty", path)
	}
	return r.parse(path, text, flags)
}

func (r Reader) parse(name string, text []byte, flags *pflag.FlagSet) (*File, error) {
	top := map[string]any{}
	if err := toml.Unmarshal(text, &top); err != nil {
		return nil, syntaxError(name, text, err)
	}
	f := new(File)
	return f, place{source: newSource(name, text), value: top}.each(func(p place) error {
		switch p.word() {
		case "keys":
			return p.each(func(p place) error { return r.addKey(f, p) })
		case "queues":
			return p.each(func(p place) error { return f.declare(p, false) })
		case "schedules":
			return p.each(f.addSchedule)
		case "topics":
			return p.each(func(p place) error { return f.declare(p, true) })
		}
		return setFlag(p, flags)
	})
}

// assignment finds a line's key. It does not take base64's padding for its "=".
var assignment = regexp.MustCompile(`^\s*([\w.-]{1,80})(\s+=|=\s*[^=\s])`)

// syntaxError quotes no more of the line than its key, since the rest may be a secret.
func syntaxError(name string, text []byte, err error) error {
	var decoding *toml.DecodeError
	if !errors.As(err, &decoding) {
		return fmt.Errorf("%s: %w", name, err)
	}
	line, _ := decoding.Position()
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	lines := strings.Split(string(text), "\n")
	if found := assignment.FindStringSubmatch(lines[min(max(line, 1), len(lines))-1]); found != nil {
		cause = found[1] + ": " + cause
	}
	return fmt.Errorf("%s:%d: %s", name, line, cause)
}

func setFlag(p place, flags *pflag.FlagSet) error {
	f := flags.Lookup(strings.ReplaceAll(p.word(), "_", "-"))
	if f == nil || f.Name == "config" || f.Name == "help" {
		return p.errorf("unknown key; the top of the file takes the flags of `vowq serve`, then come [keys.ID], [queues.NAME], [topics.NAME] and [schedules.NAME]")
	}
	values, err := p.list()
	if _, repeatable := f.Value.(pflag.SliceValue); err == nil && len(values) != 1 && !repeatable {
		return p.errorf("this takes one value")
	}
	if err != nil || f.Changed {
		return err
	}
	for _, value := range values {
		if _, ok := ParseKey(value); f.Name == "key" && !ok {
			return p.errorf("a key is written ID:SECRET")
		}
		if err := flags.Set(f.Name, value); err != nil {
			return p.errorf("%w", err)
		}
	}
	return nil
}

func (r Reader) addKey(f *File, table place) error {
	var secrets []string
	key := auth.Key{ID: table.name()}
	if strings.Contains(key.ID, ":") { // what follows is likely the secret
		return fmt.Errorf("%s:%d: keys: write [keys.ID], with no colon, and the secret below it", table.source.name, table.line())
	}
	holder := table.source.name
	err := table.each(func(p place) (err error) {
		if secrets != nil && strings.HasPrefix(p.word(), "secret") {
			return p.errorf("a key has one secret or one secret_file")
		}
		switch right := auth.Right(p.word()); right {
		case "secret":
			secrets, err = inlineSecrets(p)
		case "secret_file":
			secrets, err = r.readSecrets(p)
			holder, _ = p.value.(string)
		case auth.Send, auth.Receive, auth.Admin, auth.See:
			var patterns []string
			patterns, err = p.list()
			for _, pattern := range patterns {
				key.Grants = append(key.Grants, auth.Grant{Right: right, Pattern: pattern})
			}
		default:
			err = p.errorf("unknown key; a key has secret or secret_file, and send, receive, admin or see")
		}
		return err
	})
	if err != nil {
		return err
	}
	keys := slices.Repeat([]auth.Key{key}, max(1, len(secrets)))
	for i, secret := range secrets {
		keys[i].Secret = secret
	}
	if _, err := auth.NewGuard(keys); err != nil {
		return table.errorf("%w", err)
	}
	if f.Keys = append(f.Keys, keys...); !slices.Contains(f.SecretFiles, holder) {
		f.SecretFiles = append(f.SecretFiles, holder)
	}
	return nil
}

// inlineSecrets takes one secret, or a list of two while it is rotated.
func inlineSecrets(p place) (secrets []string, err error) {
	values, isList := p.value.([]any)
	if !isList {
		values = []any{p.value}
	}
	for _, p.value = range values {
		secret, err := p.text()
		if err != nil {
			return nil, err
		}
		secrets = append(secrets, secret)
	}
	return secrets, nil
}

func (r Reader) readSecrets(p place) (secrets []string, err error) {
	path, err := p.text()
	if err != nil {
		return nil, err
	}
	text, err := r.readText(path)
	if err != nil {
		return nil, p.errorf("%w", err)
	}
	parts, err := auth.SplitSecrets(text)
	if err != nil {
		return nil, p.errorf("%s: %w", path, err)
	}
	for _, part := range parts {
		secrets = append(secrets, string(part))
	}
	return secrets, nil
}

func (f *File) declare(table place, topic bool) error {
	d := declare.Declaration{Origin: table.origin(), Topic: topic, Name: table.name()}
	places := map[string]place{} // by the setting's name
	err := table.each(func(p place) (err error) {
		if topic && p.word() == "subscribers" {
			d.Subscribers, err = p.list()
			return err
		}
		if !topic && p.word() == "groups" {
			return p.each(func(p place) error { return addGroup(p, &d) })
		}
		places[p.word()] = p
		return decodeSetting(p, &d)
	})
	if err != nil {
		return err
	}
	if err := d.Check(); err != nil {
		if wrong, ok := errors.AsType[*settings.Error](err); ok && places[wrong.Setting].source != nil {
			table = places[wrong.Setting]
		}
		return table.errorf("%w", err)
	}
	if d.HoldsSecrets() && !slices.Contains(f.SecretFiles, table.source.name) {
		f.SecretFiles = append(f.SecretFiles, table.source.name)
	}
	f.Declared = append(f.Declared, d)
	return nil
}

// decodeSetting goes through JSON, so that the file and /v1 cannot come to differ.
func decodeSetting(p place, d *declare.Declaration) error {
	for i := range settings.All {
		if row := &settings.All[i]; row.Name == p.word() {
			if err := row.CheckUnit(fmt.Sprint(p.value)); err != nil {
				return p.errorf("%w", err)
			}
		}
	}
	encoded, err := json.Marshal(map[string]any{p.word(): p.value})
	if err == nil {
		decoder := json.NewDecoder(strings.NewReader(string(encoded)))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&d.Settings)
	}
	_, isTable := p.value.(map[string]any)
	_, takesTable := d.Settings.Field(p.word()).(*map[string]*string)
	var mistyped *json.UnmarshalTypeError
	switch {
	case err == nil:
		return nil
	case p.word() == "groups":
		return p.errorf("only a queue has groups")
	case isTable && !takesTable:
		return p.errorf("a name that holds a dot goes in quotes, as in [queues.\"orders.fifo\"]")
	case errors.As(err, &mistyped):
		return p.errorf("this takes a value of type %s, not a %s", mistyped.Type.Kind(), mistyped.Value)
	case d.Settings.Field(p.word()) == nil:
		return p.errorf("unknown setting; see `vowq queue create --help`")
	}
	return p.errorf("%w", err)
}
