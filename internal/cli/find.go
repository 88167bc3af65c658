package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/wire"
)

const (
	// storyWidth is how many characters of a body or an error find shows.
	storyWidth = 200
	// maxStories keeps their ids within one filter.
	maxStories = 100
)

func newFindCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "find QUEUE",
		Short: "Tell what happened to messages, from a queue, its dead letters and its history",
		Long: `Search a queue, its dead letters and the histories of both, and tell each message's
story: when it came, each try with its worker and error, and how it ended.

Here --key is a message's key. An access key comes from VOWQ_KEY.`,
		Example:           "  vowq find emails --key confirmation-4127\n  vowq find emails --group acme --failed --since 1h",
		Args:              argumentsBetween(1, 1),
		ValidArgsFunction: completeNames(queues),
	}
	filter := addFilterFlags(cmd, byState, byOutcome, condition{flag: "key", parameter: "key", usage: "that were sent with this `key`"})
	cmd.Flag("idempotency-key").Hidden = true
	limit := cmd.Flags().Int("limit", 10, fmt.Sprint("most messages to tell of, up to ", maxStories))
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		switch {
		case *limit < 1 || *limit > maxStories:
			return fmt.Errorf("--limit is 1 to %d", maxStories)
		case filter.query.Has("state") && filter.query.Has("outcome"):
			return errors.New("give --state or --outcome, not both: a message has an outcome once it has left")
		}
		f := &finder{cmd: cmd, remote: r, queue: args[0]}
		if err := f.choosePlaces(filter.query); err != nil {
			return err
		}
		ids, err := f.matchingIDs(filter.query, *limit+1)
		if err != nil {
			return err
		}
		stories, err := f.storiesOf(ids[:min(len(ids), *limit)])
		if err == nil {
			err = printStories(cmd, stories)
		}
		if len(ids) > *limit {
			cmd.PrintErrln("more messages match; narrow the filter, or raise --limit")
		} else if len(ids) == 0 {
			f.noteNothingFound()
		}
		return err
	})
}

// A place is a queue's messages or its history.
type place struct {
	queue     string
	isHistory bool
	hasBodies bool
}

func (p place) path() string {
	if p.isHistory {
		return queues.path(p.queue, "history")
	}
	return queues.path(p.queue, "messages")
}

// A finder searches its places in the order in which a message passes through
// them, so it does not miss one that moves on meanwhile.
type finder struct {
	*remote
	cmd    *cobra.Command
	queue  string
	places []place
}

// choosePlaces says what it has to leave out, since finding nothing would otherwise prove too much.
func (f *finder) choosePlaces(filter url.Values) error {
	own, err := f.info(f.cmd.Context(), queues, f.queue)
	if err != nil {
		return err
	}
	all := []wire.Info{own}
	if name := own.Settings.DeadLetter; name != "" {
		dead, err := f.info(f.cmd.Context(), queues, name)
		if err == nil {
			_, err = f.search(f.cmd.Context(), place{queue: name}.path(), nil, 1) // the key may only see it
		}
		if refusal, ok := errors.AsType[*wire.Error](err); ok && (refusal.Code == wire.Denied || refusal.Code == wire.NotFound) {
			f.cmd.PrintErrln("the dead letters are left out:", refusal)
		} else if err != nil {
			return err
		} else {
			all = append(all, dead)
		}
	}
	for i := range all {
		f.places = append(f.places, place{queue: all[i].Name, hasBodies: true})
	}
	for i := range all {
		if settings := &all[i].Settings; settings.History > 0 {
			f.places = append(f.places, place{all[i].Name, true, settings.HistoryBodies})
		}
	}
	if own.Settings.History == 0 {
		noteNoHistory(f.cmd, f.queue)
	} else if needsBodies(filter) && !own.Settings.HistoryBodies {
		f.cmd.PrintErrf("the history is left out: --text and --attribute need `vowq queue set %s --history-bodies`\n", f.queue)
	}
	return nil
}

func needsBodies(filter url.Values) bool { return filter.Has("text") || filter.Has("attribute") }

// owns is false for another queue's dead letter.
func (f *finder) owns(p place, m *wire.Delivery) bool {
	return p.queue == f.queue || m.Source == f.queue
}

var errEnough = errors.New("enough were found")

func (f *finder) matchingIDs(filter url.Values, most int) (ids []string, err error) {
	for _, p := range f.places {
		if p.isHistory && filter.Has("state") || !p.isHistory && filter.Has("outcome") || needsBodies(filter) && !p.hasBodies {
			continue
		}
		err := f.peek(f.cmd.Context(), p.path(), filter, everything, func(page []wire.Delivery) error {
			for i := range page {
				if m := &page[i]; m.ID != "" && f.owns(p, m) && !slices.Contains(ids, m.ID) { // a purge has no id
					if ids = append(ids, m.ID); len(ids) == most {
						return errEnough
					}
				}
			}
			return nil
		})
		if errors.Is(err, errEnough) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// storiesOf searches again by id, since the filter may have matched only a part of a story.
func (f *finder) storiesOf(ids []string) ([]story, error) {
	stories := make([]story, len(ids))
	for i := 0; i < len(f.places) && len(ids) > 0; i++ {
		p := f.places[i]
		found, err := f.search(f.cmd.Context(), p.path(), url.Values{"id": ids}, everything)
		if err != nil {
			return nil, err
		}
		for _, m := range found {
			if at := slices.Index(ids, m.ID); at >= 0 && f.owns(p, &m) {
				justLeft := func(s stay) bool { // it was seen in the queue a moment ago
					return p.isHistory && s.Queue == p.queue && s.State != wire.Finished && s.ArrivedAt.Sub(m.ArrivedAt.Time).Abs() <= time.Millisecond
				}
				stories[at] = append(slices.DeleteFunc(stories[at], justLeft), stay{p.queue, m})
			}
		}
	}
	stories = slices.DeleteFunc(stories, func(s story) bool { return len(s) == 0 })
	for _, s := range stories {
		slices.SortFunc(s, func(a, b stay) int {
			return cmp.Or(a.ArrivedAt.Compare(b.ArrivedAt.Time), cmp.Compare(a.Source, b.Source))
		})
	}
	slices.SortStableFunc(stories, func(a, b story) int { return a[0].ArrivedAt.Compare(b[0].ArrivedAt.Time) })
	return stories, nil
}

// noteNothingFound names the latest purge, which leaves no entry for each message.
func (f *finder) noteNothingFound() {
	f.cmd.PrintErrln("no message matches")
	purges, _ := f.search(f.cmd.Context(), queues.path(f.queue, "history"), url.Values{"outcome": {wire.OutcomePurged}}, 1) // only a hint
	if len(purges) > 0 && purges[0].ID == "" {
		f.cmd.PrintErrf("a purge at %s removed %s, and the history does not say which\n", shownTime(purges[0].FinishedAt), counted(purges[0].Count, "message"))
	}
}

func printStories(cmd *cobra.Command, stories []story) error {
	if wantsJSON(cmd) {
		return wire.Encode(cmd.OutOrStdout(), append([]stay{}, slices.Concat(stories...)...))
	}
	for i, s := range stories {
		if i > 0 {
			if _, err := fmt.Fprintln(cmd.OutOrStdout()); err != nil {
				return err
			}
		}
		if err := printStory(cmd.OutOrStdout(), s, storyWidth); err != nil {
			return err
		}
	}
	return nil
}
