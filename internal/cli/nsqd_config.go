package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/textfile"
)

// irregularNSQDKeys are the config keys that are not their flag's name with _ for -.
var irregularNSQDKeys = map[string]string{
	"id":                                 "node-id",
	"nsqlookupd_tcp_addresses":           "lookupd-tcp-address",
	"auth_http_addresses":                "auth-http-address",
	"e2e_processing_latency_percentiles": "e2e-processing-latency-percentile",
}

// oldSizeKey is max_msg_size, by the name that its flag had before NSQ 1.0.
const oldSizeKey = "max_message_size"

// vitalNSQDFlag matches those that decide who can reach the broker, and where its messages are.
var vitalNSQDFlag = regexp.MustCompile(`^(tls-.*|auth-http-address|(tcp|http|https)-address|data-path)$`)

// addConfigFile adds what the file of --config sets and no flag has set.
func (s nsqdSettings) addConfigFile(serve *pflag.FlagSet, endings textfile.Endings) error {
	path := s.last("config")
	if path == "" {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if text, err = textfile.Decode(text); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if endings[path] && len(text) == 0 { // nsqd starts with an empty file, so only one that has become empty is refused
		return fmt.Errorf("%s is empty", path)
	}
	if err := endings.Check(path, text); err != nil {
		return err
	}
	var file map[string]any
	if err := toml.Unmarshal(text, &file); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			path += ":" + strconv.Itoa(line)
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	// Backward, so that max_msg_size wins over max_message_size.
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(file))) {
		if err := s.addKey(serve, path, key, file[key]); err != nil {
			return err
		}
	}
	return nil
}

// addKey passes over a key that nsqd does not read, as nsqd does, but names it.
func (s nsqdSettings) addKey(serve *pflag.FlagSet, path, key string, value any) error {
	name := cmp.Or(irregularNSQDKeys[key], strings.ReplaceAll(key, "_", "-"))
	if key == oldSizeKey {
		name = "max-msg-size"
	}
	target, proper := serveFlag(serve, name), nsqdKey(name)
	switch misspelt := key != proper && key != oldSizeKey; {
	case target == nil && retiredNSQDFlags[name] == "":
		s.notice("%s: %q changes nothing: nsqd has no such key", path, key)
	case misspelt && target != nil && target.Name == name && name != "log-level":
		// Only vowq has this one, and it may be what guards the ports.
		return fmt.Errorf("%s: %s is written %s", path, key, proper)
	case misspelt && vitalNSQDFlag.MatchString(name) && s.wouldChange(target, name, value):
		return fmt.Errorf("%s: nsqd does not read %s, and to pass over it could leave ports open or messages behind: "+
			"write it as %s, or remove it", path, key, proper)
	case misspelt:
		s.notice("%s: %q changes nothing, as in nsqd: the key is %s", path, key, proper)
	case s.values[name] != nil:
	case target == nil:
		s.values[name], s.keys[name] = []string{""}, key+" in "+path
	default:
		s.values[name], s.keys[name] = flagValues(value, target.Value.Type()), key+" in "+path
	}
	return nil
}

// wouldChange reports whether a key would make a difference if it were read. The
// properly spelt key, if the file has it, sorts after it and so has been added.
func (s nsqdSettings) wouldChange(target *pflag.Flag, name string, value any) bool {
	inForce := s.values[name]
	if inForce == nil {
		inForce = []string{cmp.Or(nsqdDefaults[target.Name], strings.Trim(target.DefValue, "[]"))}
	} else if s.keys[name] == "" {
		return false // a flag wins over the file
	}
	given, current := strings.Join(flagValues(value, target.Value.Type()), ","), strings.Join(inForce, ",")
	return cmp.Or(given, "false") != cmp.Or(current, "false") // tls-required is off in either spelling
}

// nsqdKey returns the key under which nsqd's file has a flag.
func nsqdKey(flag string) string {
	for key, name := range irregularNSQDKeys {
		if name == flag {
			return key
		}
	}
	return strings.ReplaceAll(flag, "-", "_")
}

// flagValues follows nsqd, in whose file a list may be one string with commas,
// and a duration without a unit is in milliseconds.
func flagValues(value any, flagType string) (values []string) {
	if list, isList := value.([]any); isList {
		for _, item := range list {
			values = append(values, fmt.Sprint(item))
		}
		return values
	}
	text := fmt.Sprint(value)
	if _, err := strconv.Atoi(text); err == nil && flagType == "duration" {
		text += "ms"
	}
	if flagType == "stringArray" || flagType == "float64Slice" {
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	}
	return []string{text}
}
