package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

const (
	// commandRetryFor outlasts a restart or an election.
	commandRetryFor   = 15 * time.Second
	completionTimeout = 2 * time.Second
)

// A remote is the running broker that a command calls.
type remote struct {
	*apiclient.Client
	url, key string
}

// remoteCommand gives cmd --url and --key, and has it run with their broker.
func remoteCommand(cmd *cobra.Command, run func(cmd *cobra.Command, r *remote, args []string) error) *cobra.Command {
	cmd.Flags().String("url", "", "the broker's `URL`, or several with commas (default $VOWQ_URL or "+apiclient.DefaultURL+")")
	if cmd.Flag("key") == nil { // in `vowq find` it is a message's key
		cmd.Flags().String("key", "", "access key, as `ID:SECRET` (default $VOWQ_KEY)")
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := newRemote(cmd)
		if err != nil {
			return err
		}
		defer r.Close()
		return withAdvice(cmd, run(cmd, r, args))
	}
	return cmd
}

func newRemote(cmd *cobra.Command) (r *remote, err error) {
	key, _ := cmd.Flags().GetString("key") // empty where the flag is a filter's
	r = &remote{
		url: cmp.Or(cmd.Flag("url").Value.String(), os.Getenv("VOWQ_URL")),
		key: cmp.Or(key, os.Getenv("VOWQ_KEY")),
	}
	if r.key != "" && !strings.Contains(r.key, ":") {
		return nil, errors.New("--key and VOWQ_KEY take an access key, ID:SECRET; a message's key is --idempotency-key")
	}
	r.Client, err = apiclient.New(apiclient.Options{URL: r.url, Key: r.key, RetryFor: commandRetryFor, FailFast: true})
	return r, err
}

func withAdvice(cmd *cobra.Command, err error) error {
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == wire.Unauthenticated {
		if _, notAccessKey := cmd.Flags().GetString("key"); notAccessKey != nil {
			return fmt.Errorf("%w; set VOWQ_KEY", err)
		}
		return fmt.Errorf("%w; set VOWQ_KEY or --key", err)
	}
	if apiclient.NeverConnected(err) {
		return fmt.Errorf("%w; is `vowq serve` running, and is VOWQ_URL or --url right?", err)
	}
	return err
}

// A collection is the queues or the topics.
type collection struct{ noun, segment string }

var (
	queues = collection{"queue", wire.Queues}
	topics = collection{"topic", wire.Topics}
)

func (c collection) path(segments ...string) string {
	return wire.Path(append([]string{c.segment}, segments...)...)
}

func (r *remote) call(ctx context.Context, call apiclient.Call) error {
	_, err := r.Do(ctx, call)
	return err
}

func (r *remote) info(ctx context.Context, c collection, name string) (info wire.Info, err error) {
	err = r.call(ctx, apiclient.Call{Method: http.MethodGet, Path: c.path(name), Out: &info})
	return info, err
}

// list returns every queue or topic whose name starts with prefix.
func (r *remote) list(ctx context.Context, c collection, prefix string) ([]wire.Info, error) {
	all := []wire.Info{}
	query := url.Values{"prefix": {prefix}, "limit": {strconv.Itoa(wire.MaxList)}}
	for {
		var page wire.Listing
		if err := r.call(ctx, apiclient.Call{Method: http.MethodGet, Path: c.path(), Query: query, Out: &page}); err != nil {
			return nil, err
		}
		if all = append(append(all, page.Queues...), page.Topics...); page.Next == "" {
			return all, nil
		}
		query.Set("after", page.Next)
	}
}

// completeNames completes each argument from the broker's names, in the order given.
func completeNames(positions ...collection) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(positions) {
			return nil, cobra.ShellCompDirectiveDefault
		}
		return namesOf(cmd, positions[len(args)], prefix), cobra.ShellCompDirectiveNoFileComp
	}
}

func completeQueueFlag(cmd *cobra.Command, flag string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return namesOf(cmd, queues, prefix), cobra.ShellCompDirectiveNoFileComp
	}) // fails only for a flag that does not exist
}

// namesOf has no way to report an error: the shell then offers nothing.
func namesOf(cmd *cobra.Command, c collection, prefix string) (names []string) {
	r, err := newRemote(cmd)
	if err != nil {
		return nil
	}
	defer r.Close()
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	list, _ := r.list(ctx, c, prefix)
	for i := range list {
		names = append(names, list[i].Name)
	}
	return names
}

// argumentsBetween is cobra.RangeArgs with the usage in its error.
func argumentsBetween(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("wrong number of arguments; usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// commandGroup fails on an unknown subcommand, where cobra would only print help.
func commandGroup(use, short string, children ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(children...)
	return group
}
