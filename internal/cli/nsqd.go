package cli

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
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
	"sync-every":                         "every OK waits for its sync",
	"sync-timeout":                       "every OK waits for its sync",
	"max-bytes-per-file":                 "vowq sizes its own files",
	"node-id":                            "message ids are unique without it",
	"worker-id":                          "message ids are unique without it",
	"queue-scan-selection-count":         "deadlines need no scan",
	"queue-scan-worker-pool-max":         "deadlines need no scan",
	"output-buffer-timeout":              "messages are never held back",
	"e2e-processing-latency-percentile":  "that latency is not measured; /metrics has the age of the oldest message",
	"e2e-processing-latency-window-time": "that latency is not measured; /metrics has the age of the oldest message",
	"topology-region":                    "nearby consumers are not favoured",
	"topology-zone":                      "nearby consumers are not favoured",
	"enable-experiment":                  "vowq has none of nsqd's experiments",
	"log-prefix":                         "vowq's log lines are structured",
	"verbose":                            "use --log-level",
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
	options := serveOptions{asNSQD: true}
	serve := serveCommand(&options)
	serve.SetContext(cmd.Context())
	serve.SetOut(cmd.OutOrStdout())
	serve.SetErr(cmd.ErrOrStderr())
	settings, err := parseNSQDArguments(serve.Flags(), args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		return cmd.Help()
	case err != nil:
		return err
	case settings["version"] != nil:
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "vowq", version(), "in place of nsqd")
		return err
	}
	if err := settings.addConfigFile(serve.Flags()); err != nil {
		return err
	}
	if err := settings.applyTo(serve.Flags(), cmd.ErrOrStderr()); err != nil {
		return err
	}
	return serve.RunE(serve, nil)
}

// nsqdSettings are the values given for each flag, under nsqd's names.
type nsqdSettings map[string][]string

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

func parseNSQDArguments(serve *pflag.FlagSet, args []string) (nsqdSettings, error) {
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

	settings, flags := nsqdSettings{}, flag.NewFlagSet("nsqd", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	for name := range isSwitch {
		define := flags.Func
		if isSwitch[name] {
			define = flags.BoolFunc
		}
		define(name, "", func(value string) error {
			settings[name] = append(settings[name], value)
			return nil
		})
	}
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 {
		return nil, fmt.Errorf("%q is not a flag; a switch takes its value as in --snappy=false", flags.Arg(0))
	}
	return settings, nil
}

func (s nsqdSettings) last(name string) string {
	if len(s[name]) == 0 {
		return ""
	}
	return s[name][len(s[name])-1]
}

// applyTo sets the flags of `vowq serve`, and tells of those that do less than in nsqd.
func (s nsqdSettings) applyTo(serve *pflag.FlagSet, notices io.Writer) error {
	for name, value := range nsqdDefaults {
		if err := serve.Lookup(name).Value.Set(value); err != nil { // a variable still wins over this
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if why := retiredNSQDFlags[name]; why != "" {
			fmt.Fprintf(notices, "vowq: --%s no longer matters: %s\n", name, why)
			continue
		}
		if name == "mem-queue-size" {
			fmt.Fprintln(notices, "vowq: --mem-queue-size no longer matters, except as the size of #ephemeral: every message is on disk")
		}
		if name == "config" || name == "data-path" && s.last(name) == "" {
			continue
		}
		for _, value := range s[name] {
			if name == "log-level" && strings.EqualFold(value, "fatal") {
				value = "error"
			}
			target := serveFlag(serve, name)
			if err := target.Value.Set(value); err != nil {
				return fmt.Errorf("--%s: %w", name, err)
			}
			target.Changed = true
		}
	}
	return nil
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
