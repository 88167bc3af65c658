package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

var errDeclined = errors.New("nothing was changed")

func addYesFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolP("yes", "y", false, "at a terminal, do not ask before removing messages")
	return cmd
}

// confirmRemoval asks a person at a terminal whether the messages that count
// finds may go. The action starts the question, as in "Purging queue emails".
func confirmRemoval(cmd *cobra.Command, action string, count func() (int, error)) error {
	if yes, _ := cmd.Flags().GetBool("yes"); yes || !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil
	}
	n, err := count()
	if err != nil || n == 0 {
		return err
	}
	// Standard error may be redirected, and an unseen question looks like a hang.
	terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0)
	if err == nil {
		defer terminal.Close()
		_, err = fmt.Fprintf(terminal, "%s removes %s for good. Go on? [y/N] ", action, counted(n, "message"))
	}
	if err != nil {
		return fmt.Errorf("cannot ask before removing %s (--yes skips the question): %w", counted(n, "message"), err)
	}
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		if word == "y" || word == "yes" {
			return nil
		}
	case <-cmd.Context().Done():
	}
	return errDeclined
}

// confirmCounted is confirmRemoval for a call that takes a filter, which may be nil.
// If it counts, it narrows the call so that it spares what arrives while the question is open.
func confirmCounted(cmd *cobra.Command, action string, count func() (wire.Matched, error), call *apiclient.Call, filter *wire.Filter) error {
	return confirmRemoval(cmd, action, func() (int, error) {
		found, err := count()
		if !found.Until.IsZero() {
			narrowed := *cmp.Or(filter, new(wire.Filter))
			narrowed.Until = wire.MomentOf(found.Until.Time)
			call.In, call.Wait = wire.Selection{Filter: &narrowed}, longestSearch
		}
		return found.Matched, err
	})
}

// confirmEmptying is confirmRemoval for all that a queue or topic holds.
func (r *remote) confirmEmptying(cmd *cobra.Command, verb string, c collection, name string) error {
	return confirmRemoval(cmd, verb+" "+c.noun+" "+name, func() (int, error) {
		info, err := r.info(cmd.Context(), c, name)
		return backlogOf(&info), err
	})
}

// confirmDeleting also counts what is on its way to a topic's URLs, since their queues go with it.
func (r *remote) confirmDeleting(cmd *cobra.Command, c collection, name string) error {
	return confirmRemoval(cmd, "Deleting "+c.noun+" "+name, func() (int, error) {
		info, err := r.info(cmd.Context(), c, name)
		n := backlogOf(&info)
		for i := 0; i < len(info.URLSubscriptions) && err == nil; i++ {
			var owned wire.Info
			owned, err = r.info(cmd.Context(), queues, info.URLSubscriptions[i].Queue)
			n += backlogOf(&owned)
		}
		return n, err
	})
}

// confirmUnsubscribing asks only for a URL's subscription, whose queue goes with it.
func (r *remote) confirmUnsubscribing(cmd *cobra.Command, topic, queue string) error {
	return confirmRemoval(cmd, "Unsubscribing deletes queue "+queue+", which", func() (int, error) {
		info, err := r.info(cmd.Context(), topics, topic)
		if !slices.ContainsFunc(info.URLSubscriptions, func(sub wire.URLSubscription) bool { return sub.Queue == queue }) {
			return 0, err
		}
		owned, err := r.info(cmd.Context(), queues, queue)
		return backlogOf(&owned), err
	})
}

// confirmChange is confirmRemoval for new settings. A retention is the only one that removes messages.
func (r *remote) confirmChange(cmd *cobra.Command, c collection, name string, change *wire.Change) error {
	if change.Retention == nil {
		return nil
	}
	return confirmRemoval(cmd, fmt.Sprintf("A retention of %s on %s %s", *change.Retention, c.noun, name), func() (int, error) {
		var lost wire.Matched
		err := r.call(cmd.Context(), apiclient.Call{
			Method: http.MethodPatch, Path: c.path(name), Query: url.Values{"dry_run": {"true"}}, In: change, Out: &lost,
		})
		return lost.Matched, err
	})
}
