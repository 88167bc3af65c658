package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/textfile"
)

// renamedNSQDFlags are those of nsqd whose flag of `vowq serve` is not simply
// "nsq-" and the same name.
var renamedNSQDFlags = map[string]string{
	"tcp-address": "nsq-tcp", "http-address": "nsq-http", "https-address": "nsq-https",
	"data-path": "data", "mem-queue-size": "nsq-ephemeral-size",
}

// nsqdDefaults differ from those of `vowq serve`. nsqd has no port like --http,
// so a fixed one would keep two of them from sharing a machine.
var nsqdDefaults = map[string]string{
	"nsq-tcp": "0.0.0.0:4150", "nsq-http": "0.0.0.0:4151", "nsq-https": "0.0.0.0:4152", "http": "127.0.0.1:0",
}

// retiredNSQDFlags are accepted, with the reason why each does nothing.
var retiredNSQDFlags = map[string]string{
	"sync-every":                 "every OK waits for its sync",
	"sync-timeout":               "every OK waits for its sync",
	"max-bytes-per-file":         "vowq sizes its own files",
	"node-id":                    "message ids are unique without it",
	"worker-id":                  "message ids are unique without it",
	"queue-scan-selection-count": "deadlines need no scan",
	"queue-scan-worker-pool-max": "deadlines need no scan",
	"output-buffer-timeout":      "messages are never held back",
	"topology-region":            "nearby consumers are not favoured",
	"topology-zone":              "nearby consumers are not favoured",
	"enable-experiment":          "vowq has none of nsqd's experiments",
	"log-prefix":                 "vowq's log lines are structured",
	"verbose":                    "use --log-level",
}

func newNSQDCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "nsqd [nsqd's flags]",
		Short: "Run the broker with nsqd's flags and config file",
		Long: `Run the broker with nsqd's flags and config file.

Like nsqd, this listens on every interface, at ports 4150 and 4151. Each flag
that 'vowq serve' lists as --nsq-NAME is --NAME here. One that no longer matters
is accepted with a line that says so. The other flags of 'vowq serve' work too;
SQS and the native API get a free port on loopback unless --http chooses one.
Beyond loopback, that port needs a key or --open.`,
		Example: `  vowq nsqd --data-path /var/lib/vowq --lookupd-tcp-address lookupd:4160
  vowq nsqd --config /etc/nsqd.cfg --http 127.0.0.1:9324`,
		DisableFlagParsing: true, // nsqd's flags have Go's syntax, in which -name is --name
		RunE:               runNSQD,
	}
}

func runNSQD(cmd *cobra.Command, args []string) error {
	var options serveOptions
	serve := serveCommand(&options)
	serve.SetContext(cmd.Context())
	serve.SetOut(cmd.OutOrStdout())
	serve.SetErr(cmd.ErrOrStderr())
	settings, err := parseNSQDArguments(serve.Flags(), args, cmd.ErrOrStderr())
	switch {
	case errors.Is(err, flag.ErrHelp):
		return cmd.Help()
	case err != nil:
		return err
	case isTrue(settings.last("version")):
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "vowq", version(), "in place of nsqd")
		return err
	}
	var first *nsqdSettings // as the start read them
	options.fromNSQD = func(flags *pflag.FlagSet, endings textfile.Endings, notices io.Writer) error {
		// Each reload starts from the arguments alone.
		read := nsqdSettings{maps.Clone(settings.values), map[string]string{}, notices}
		if err := read.addConfigFile(flags, endings); err != nil {
			return err
		}
		if first == nil {
			first = &read
		}
		return read.applyTo(flags)
	}
	err = serve.RunE(serve, nil)
	return cmp.Or(first, &settings).inUsersWords(err)
}

func isTrue(value string) bool {
	on, _ := strconv.ParseBool(value) // anything else is not true
	return on
}

// nsqdSettings are what was given, under the names of nsqd's flags.
type nsqdSettings struct {
	values  map[string][]string
	keys    map[string]string // for those from the config file: the key, and where it is
	notices io.Writer
}

func (s nsqdSettings) notice(format string, args ...any) {
	fmt.Fprintf(s.notices, "vowq: "+format+"\n", args...)
}

// spelling returns a flag's name as the user gave it.
func (s nsqdSettings) spelling(name string) string { return cmp.Or(s.keys[name], "--"+name) }

var serveNSQFlag = regexp.MustCompile(`--nsq-[a-z0-9-]+`)

// inUsersWords makes an error of `vowq serve` name nsqd's flags, or the keys of its file.
func (s nsqdSettings) inUsersWords(err error) error {
	if err == nil || !serveNSQFlag.MatchString(err.Error()) {
		return err
	}
	return errors.New(serveNSQFlag.ReplaceAllStringFunc(err.Error(), func(flag string) string {
		name := strings.TrimPrefix(flag, "--")
		if s.values[name] != nil {
			return s.spelling(name)
		}
		for nsqdName, serveName := range renamedNSQDFlags {
			if serveName == name {
				return s.spelling(nsqdName)
			}
		}
		return s.spelling(strings.TrimPrefix(name, "nsq-"))
	}))
}

// serveFlag returns the flag of `vowq serve` that one of nsqd stands for, or nil.
func serveFlag(serve *pflag.FlagSet, name string) *pflag.Flag {
	if isRenamed("nsq-" + name) { // --http is not --nsq-http
		return serve.Lookup(name)
	}
	return cmp.Or(serve.Lookup(renamedNSQDFlags[name]), serve.Lookup("nsq-"+name), serve.Lookup(name))
}

func isRenamed(serveName string) bool {
	return slices.Contains(slices.Collect(maps.Values(renamedNSQDFlags)), serveName)
}

func parseNSQDArguments(serve *pflag.FlagSet, args []string, notices io.Writer) (nsqdSettings, error) {
	isSwitch := map[string]bool{"config": false, "version": true}
	serve.VisitAll(func(f *pflag.Flag) {
		isSwitch[f.Name] = f.NoOptDefVal != ""
		if !isRenamed(f.Name) {
			isSwitch[strings.TrimPrefix(f.Name, "nsq-")] = isSwitch[f.Name]
		}
	})
	for name := range renamedNSQDFlags {
		isSwitch[name] = false
	}
	for name := range retiredNSQDFlags {
		isSwitch[name] = name == "verbose" || name == "worker-id"
	}

	settings := nsqdSettings{values: map[string][]string{}, keys: map[string]string{}, notices: notices}
	flags := flag.NewFlagSet("nsqd", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for name := range isSwitch {
		define := flags.Func
		if isSwitch[name] {
			define = flags.BoolFunc
		}
		define(name, "", func(value string) error {
			settings.values[name] = append(settings.values[name], value)
			return nil
		})
	}
	if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
		return settings, err
	}
	// nsqd passes over a stray word and all that follows, which here could be a key or the directory.
	const advice = "is not a flag; a switch takes its value as in --snappy=false"
	if slices.ContainsFunc(flags.Args(), func(word string) bool { return strings.HasPrefix(word, "-") }) {
		return settings, fmt.Errorf("%q %s", flags.Arg(0), advice)
	}
	settings.notice("%q changes nothing, as in nsqd: it %s", flags.Arg(0), advice)
	return settings, nil
}

func (s nsqdSettings) last(name string) string {
	if len(s.values[name]) == 0 {
		return ""
	}
	return s.values[name][len(s.values[name])-1]
}

// applyTo sets the flags of `vowq serve`, and tells of those that do less than in nsqd.
func (s nsqdSettings) applyTo(serve *pflag.FlagSet) error {
	for name, value := range nsqdDefaults {
		if err := serve.Lookup(name).Value.Set(value); err != nil { // a variable still wins over this
			return err
		}
	}
	s.followUnknownPolicy()
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		if why := retiredNSQDFlags[name]; why != "" {
			s.notice("%s no longer matters: %s", s.spelling(name), why)
			continue
		}
		if name == "mem-queue-size" {
			s.notice("%s no longer matters, except as the size of #ephemeral: every message is on disk", s.spelling(name))
		}
		if name == "config" || name == "version" || name == "data-path" && s.last(name) == "" {
			continue
		}
		for _, value := range s.values[name] {
			if err := s.set(serveFlag(serve, name), name, value); err != nil {
				return fmt.Errorf("%s: %w", s.spelling(name), err)
			}
		}
	}
	return nil
}

// set takes the values with which nsqd starts and `vowq serve` would not.
func (s nsqdSettings) set(target *pflag.Flag, name, value string) error {
	_, _, noPort := net.SplitHostPort(value)
	isNumber := strings.HasPrefix(target.Name, "nsq-") && slices.Contains([]string{"int", "duration"}, target.Value.Type())
	switch {
	case name == "log-level" && strings.EqualFold(value, "fatal"):
		value = "error"
	case (name == "tcp-address" || name == "http-address") && noPort != nil && value != "" && value != "off" && !strings.ContainsAny(value, "/@"):
		value = "./" + value // a Unix socket
	case name == "lookupd-tcp-address" && noPort != nil:
		s.notice("%s: %q is left out, since it is not HOST:PORT", s.spelling(name), value)
		return nil
	case isNumber && strings.HasPrefix(value, "-"):
		s.notice("%s is negative, so its default applies", s.spelling(name))
		value = target.DefValue
	}
	target.Changed = true
	return target.Value.Set(value)
}

// followUnknownPolicy does what nsqd does with a policy that it does not know.
func (s nsqdSettings) followUnknownPolicy() {
	const name = "tls-client-auth-policy"
	if policy := s.last(name); policy != "" && policy != "require" && policy != "require-verify" {
		s.notice("%s is %q, not require or require-verify: as in nsqd, clients need TLS but no certificate", s.spelling(name), policy)
		delete(s.values, name)
		if !strings.EqualFold(s.last("tls-required"), "tcp-https") {
			s.values["tls-required"] = []string{"true"}
		}
	}
}

// checkNoNSQDData keeps a new, empty broker from starting in the place of an nsqd
// whose messages are in nsqdDir. A broker that has run in data before goes on.
func checkNoNSQDData(nsqdDir, data string) error {
	exists := func(dir, name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	}
	if exists(nsqdDir, "nsqd.dat") && !exists(data, "meta") {
		return fmt.Errorf("%s holds nsqd's files, whose messages would be left behind: "+
			"run 'vowq import nsqd %[1]s --data NEW', then start with --data NEW", nsqdDir)
	}
	return nil
}
