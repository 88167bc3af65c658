package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// A condition is a flag of a filter that takes a value.
type condition struct {
	flag, parameter, usage string
	repeatable             bool
	choices                []string // as the API spells them
}

var (
	byState   = condition{flag: "state", parameter: "state", usage: "in this `state`", choices: []string{wire.Ready, wire.InFlight, wire.Delayed}}
	byOutcome = condition{flag: "outcome", parameter: "outcome", usage: "with this `outcome`", choices: wire.Outcomes}

	commonConditions = []condition{
		{flag: "id", parameter: "id", usage: "with this `id`; repeatable, for any of several", repeatable: true},
		{flag: "idempotency-key", parameter: "key", usage: "that were sent with this `key`"},
		{flag: "unique", parameter: "unique", usage: "with this unique `value`"},
		{flag: "group", parameter: "group", usage: "of the group with this `name`"},
		{flag: "since", parameter: "since", usage: "that arrived, or in a history ended, at this `time` or later; 1h is an hour ago"},
		{flag: "until", parameter: "until", usage: "that arrived or ended before this `time`"},
		{flag: "attribute", parameter: "attribute", usage: "with this attribute, as `NAME=VALUE`; repeatable", repeatable: true},
		{flag: "error", parameter: "error", usage: "whose last error holds this `text`"},
		{flag: "text", parameter: "text", usage: "whose body holds this `text`"},
		{flag: "any", parameter: "any", usage: "with this `text` as their id, or in their key, unique value, group, attributes, last error or body"},
		{flag: "reason", parameter: "reason", usage: "whose last error has this `reason`, which has # for ids and numbers"},
		{flag: "source", parameter: "source", usage: "that were dead-lettered from this `queue`"},
	}
)

// filterFlags gather a filter. A value that is empty, misspelt or given twice
// is an error, since leaving its condition out would widen a purge.
type filterFlags struct {
	cmd   *cobra.Command
	query url.Values
}

// addFilterFlags adds the conditions that all commands share, and those in more.
func addFilterFlags(cmd *cobra.Command, more ...condition) *filterFlags {
	f := &filterFlags{cmd, url.Values{}}
	for _, c := range slices.Concat(commonConditions, more) {
		usage := "only messages " + c.usage
		if c.choices != nil {
			usage += ": " + c.shownChoices()
		}
		cmd.Flags().Func(c.flag, usage, func(value string) error { return f.add(&c, value) })
		completions := cobra.FixedCompletions(strings.Fields(strings.ReplaceAll(c.shownChoices(), ",", "")), cobra.ShellCompDirectiveNoFileComp)
		_ = cmd.RegisterFlagCompletionFunc(c.flag, completions) // the flag exists
	}
	cmd.Flags().BoolFunc("failed", "only messages with a failed attempt; --failed=false for the others", func(value string) error {
		failed, err := strconv.ParseBool(value)
		if err != nil {
			return errors.New("it is true or false")
		}
		return f.add(&condition{parameter: "failed"}, strconv.FormatBool(failed))
	})
	return f
}

func (c *condition) shownChoices() string { return shownState(strings.Join(c.choices, ", ")) }

func (f *filterFlags) add(c *condition, value string) error {
	word := strings.ReplaceAll(strings.ToLower(value), "-", "_")
	switch name, isLong := strings.CutPrefix(value, "--"); {
	case value == "" && c.flag == "state" && f.cmd.Name() == "peek": // any state, as scripts for the first release may ask
		return nil
	case strings.TrimSpace(value) == "":
		return errors.New("it is empty")
	case isLong && f.cmd.Flags().Lookup(name) != nil || value == "-y": // as after a variable that is not set
		return errors.New("its value is missing, since that is another flag")
	case !c.repeatable && f.query.Has(c.parameter):
		return errors.New("give it once")
	case c.choices != nil && !slices.Contains(c.choices, word):
		return fmt.Errorf("it is one of %s", c.shownChoices())
	case c.choices != nil:
		value = word
	case c.parameter == "attribute" && strings.Index(value, "=") < 1:
		return errors.New("it takes NAME=VALUE")
	case c.parameter == "since" || c.parameter == "until":
		if _, err := wire.Moment(value).Time(time.Now()); err != nil {
			return err
		}
	}
	f.query.Add(c.parameter, value)
	return nil
}

// selectionFlags are those of a command that changes what its filter finds.
type selectionFlags struct {
	*filterFlags
	dryRun *bool
}

func addSelectionFlags(cmd *cobra.Command, more ...condition) selectionFlags {
	return selectionFlags{addFilterFlags(cmd, more...), cmd.Flags().Bool("dry-run", false, "change nothing, and say how many messages match")}
}

// filter is nil if no condition was given.
func (f selectionFlags) filter(r *remote) (*wire.Filter, error) {
	if err := f.checkKeyFlag(r); err != nil {
		return nil, err
	}
	return wire.FilterOf(f.query)
}

// checkKeyFlag catches a --key that was meant as a condition, as it is in `vowq
// find`. A broker with keys refuses it. One without would ignore it, and take every message.
func (f selectionFlags) checkKeyFlag(r *remote) error {
	flag := f.cmd.Flag("key")
	if !flag.Changed {
		return nil
	}
	if flag.Value.String() == "" {
		return errors.New("--key is empty; it takes an access key, and a message's key is --idempotency-key")
	}
	keyless, err := apiclient.New(apiclient.Options{URL: r.url, RetryFor: commandRetryFor, FailFast: true})
	if err != nil {
		return err
	}
	defer keyless.Close()
	_, err = keyless.Do(f.cmd.Context(), apiclient.Call{Method: http.MethodGet, Path: queues.path(), Query: url.Values{"limit": {"1"}}})
	if err == nil {
		return errors.New("--key takes an access key, and this broker has none; a message's key is --idempotency-key")
	}
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == wire.Unauthenticated {
		return nil
	}
	return err
}

// filterOrAll is for the commands that take everything only if they are told to.
func (f selectionFlags) filterOrAll(r *remote, all bool) (*wire.Filter, error) {
	filter, err := f.filter(r)
	if err == nil && all != (filter == nil) {
		err = errors.New("give either conditions, such as --group or --since, or --all")
	}
	return filter, err
}

// countMatches makes a call whose body asks for a dry run.
func (r *remote) countMatches(cmd *cobra.Command, method, path string, body any) (found wire.Matched, err error) {
	err = r.call(cmd.Context(), apiclient.Call{Method: method, Path: path, In: body, Out: &found, Wait: longestSearch})
	return found, err
}

// longestSearch is how long a call may take that looks through a whole queue or history.
const longestSearch = time.Hour

// printDryRun's verb says what would have happened, as in "purge".
func printDryRun(cmd *cobra.Command, verb string, count func() (wire.Matched, error)) error {
	found, err := count()
	if err != nil {
		return err
	}
	return printResult(cmd, wire.Matched{Matched: found.Matched}, "would %s %s", verb, counted(found.Matched, "message"))
}
