package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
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

// addConfigFile adds what the file of --config sets and no flag has set.
func (s nsqdSettings) addConfigFile(serve *pflag.FlagSet) error {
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
	var file map[string]any
	if err := toml.Unmarshal(text, &file); err != nil {
		if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := syntax.Position()
			path += ":" + strconv.Itoa(line)
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, key := range slices.Sorted(maps.Keys(file)) {
		name := cmp.Or(irregularNSQDKeys[key], strings.ReplaceAll(key, "_", "-"))
		target := serveFlag(serve, name)
		switch {
		case s[name] != nil:
		case retiredNSQDFlags[name] != "":
			s[name] = []string{""}
		case target == nil:
			return fmt.Errorf("%s: nsqd has no setting %q", path, key)
		default:
			s[name] = flagValues(file[key], target.Value.Type())
		}
	}
	return nil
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
	if flagType == "stringArray" {
		return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	}
	return []string{text}
}
