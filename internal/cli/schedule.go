package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// maxScheduledBody bounds what --file reads. The broker's limit counts attributes too.
const maxScheduledBody = 256 << 10

func oneScheduleCommand(verb, short string) *cobra.Command {
	return &cobra.Command{
		Use: verb + " NAME", Short: short, Example: "  vowq schedule " + verb + " nightly",
		Args: argumentsBetween(1, 1), ValidArgsFunction: cobra.NoFileCompletions,
	}
}

func newSchedulePutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "put NAME [BODY]",
		Short: "Create a schedule or replace its plan; the same plan again changes nothing",
		Example: `  vowq schedule put nightly '{"report": "sales"}' --queue reports --cron '0 3 * * *' --zone Europe/Berlin
  vowq schedule put sync --queue jobs --cron '@every 90s' --unique sync --if-pending skip`,
		Args:              argumentsBetween(1, 2),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var plan wire.Plan
	flags := cmd.Flags()
	flags.StringVar(&plan.Cron, "cron", "", "when to send: a crontab `line` of five fields, or @daily and its kin, or @every 90s")
	flags.StringVar(&plan.Zone, "zone", "", "the line's time zone, as an IANA `name` (default UTC)")
	flags.StringVar(&plan.CatchUp, "catch-up", "", "`which` occurrences to send after downtime: latest (the default), all or none")
	flags.StringVar(&plan.Queue, "queue", "", "send to the queue of this `name`")
	flags.StringVar(&plan.Topic, "topic", "", "send to the topic of this `name`")
	file := flags.StringP("file", "f", "", "take the body from this `file`; - is standard input")
	fields := addMessageFlags(flags)
	flags.Lookup("idempotency-key").Hidden, flags.Lookup("at").Hidden = true, true
	completeQueueFlag(cmd, "queue")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) (err error) {
		switch {
		case plan.Cron == "" || (plan.Queue == "") == (plan.Topic == ""):
			return errors.New("give --cron, and either --queue or --topic")
		case flags.Changed("idempotency-key") || flags.Changed("at"):
			return errors.New("a schedule's message takes neither --idempotency-key nor --at")
		case flags.Changed("file") && len(args) == 2:
			return errors.New("give a body or --file, not both")
		}
		if plan.Message, err = fields.template(); err != nil {
			return err
		}
		body := []byte(strings.Join(args[1:], ""))
		if flags.Changed("file") {
			if body, err = readBody(cmd, *file, maxScheduledBody); err != nil {
				return err
			}
		}
		plan.Message.Key = ""
		plan.Message.SetBody(body)
		var s wire.Schedule
		reply, err := r.Do(cmd.Context(), apiclient.Call{Method: http.MethodPut, Path: wire.Path(wire.Schedules, args[0]), In: plan, Out: &s})
		if err != nil {
			return err
		}
		if reply.Status == http.StatusCreated {
			return printResult(cmd, s, "created schedule %s; next: %s", s.Name, nextOf(&s))
		}
		return printResult(cmd, s, "put schedule %s; next: %s", s.Name, nextOf(&s))
	})
}

func nextOf(s *wire.Schedule) string {
	switch {
	case s.Paused:
		return "paused"
	case len(s.Next) == 0:
		return "-"
	}
	return shownTime(s.Next[0])
}

func targetOf(s *wire.Schedule) string {
	if s.Topic != "" {
		return "topic " + s.Topic
	}
	return "queue " + s.Queue
}

func newScheduleListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list [PREFIX]", Short: "List schedules", Example: "  vowq schedule list", Args: argumentsBetween(0, 1)}
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		all := []wire.Schedule{}
		query := url.Values{"prefix": {strings.Join(args, "")}, "limit": {fmt.Sprint(wire.MaxBatch)}}
		for {
			var page wire.ScheduleListing
			if err := r.call(cmd.Context(), apiclient.Call{Method: http.MethodGet, Path: wire.Path(wire.Schedules), Query: query, Out: &page}); err != nil {
				return err
			}
			if all = append(all, page.Schedules...); page.Next == "" {
				break
			}
			query.Set("after", page.Next)
		}
		if wantsJSON(cmd) {
			return wire.Encode(cmd.OutOrStdout(), all)
		}
		t := newTextTable(cmd.OutOrStdout())
		t.row("NAME", "CRON", "TO", "NEXT", "SENT", "SKIPPED", "FAILURE")
		for i := range all {
			s := &all[i]
			t.row(s.Name, strings.Join(strings.Fields(s.Cron), " "), targetOf(s), nextOf(s), s.Sent, s.Skipped, textCell(s.Failure))
		}
		return t.Flush()
	})
}

func newScheduleShowCommand() *cobra.Command {
	cmd := oneScheduleCommand("show", "Show a schedule and its next five times")
	cmd.Example += "\n  vowq schedule show nightly --after 2030-03-30T00:00:00Z"
	after := cmd.Flags().String("after", "", "show the five after this `time`, not after now")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		var s wire.Schedule
		call := apiclient.Call{Method: http.MethodGet, Path: wire.Path(wire.Schedules, args[0]), Out: &s}
		if cmd.Flags().Changed("after") {
			if _, err := wire.ParseTime(*after); err != nil {
				return fmt.Errorf("--after: %w", err)
			}
			call.Query = url.Values{"after": {*after}}
		}
		if err := r.call(cmd.Context(), call); err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return wire.Encode(cmd.OutOrStdout(), s)
		}
		return printSchedule(cmd, &s)
	})
}

func printSchedule(cmd *cobra.Command, s *wire.Schedule) error {
	m := &s.Message
	body, err := m.Bytes()
	if err != nil {
		return err
	}
	t := newTextTable(cmd.OutOrStdout())
	t.row("name", s.Name)
	t.row("cron", s.Cron)
	rowIfSet(t, "zone", s.Zone)
	t.row("catch up", s.CatchUp)
	t.row("to", targetOf(s))
	rowIfSet(t, "paused", s.Paused)
	for _, next := range s.Next {
		t.row("next", next.Format("Mon ")+shownTime(next))
	}
	t.row("sent", s.Sent)
	t.row("skipped", s.Skipped)
	rowIfSet(t, "failure", s.Failure)
	rowIfSet(t, "group", m.Group)
	rowIfSet(t, "priority", m.Priority)
	rowIfSet(t, "unique", m.Unique)
	rowIfSet(t, "if pending", m.IfPending)
	rowIfSet(t, "max wait", m.MaxWait)
	rowIfSet(t, "delay", *cmp.Or(m.Delay, new(wire.Duration)))
	for _, name := range slices.Sorted(maps.Keys(m.Attributes)) {
		t.row("attribute", name+"="+string(m.Attributes[name].Value))
	}
	rowIfSet(t, "body", string(body))
	return t.Flush()
}

func newSchedulePauseOrResumeCommand(verb, short string) *cobra.Command {
	return remoteCommand(addJSONFlag(oneScheduleCommand(verb, short)), func(cmd *cobra.Command, r *remote, args []string) error {
		var s wire.Schedule
		if err := r.call(cmd.Context(), apiclient.Call{Method: http.MethodPost, Path: wire.Path(wire.Schedules, args[0], verb), Out: &s}); err != nil {
			return err
		}
		return printResult(cmd, s, "%sd schedule %s", verb, s.Name)
	})
}

func newScheduleRunCommand() *cobra.Command {
	cmd := oneScheduleCommand("run", "Send a schedule's message now, and print its id; its times stay as they are")
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		var sent wire.Sent
		err := r.call(cmd.Context(), apiclient.Call{Method: http.MethodPost, Path: wire.Path(wire.Schedules, args[0], "run"), Out: &sent, Once: true})
		if err != nil {
			return err
		}
		if sent.Outcome == wire.Kept && !wantsJSON(cmd) {
			cmd.PrintErrln("kept: the unique value is pending, so nothing new was stored; this is the pending message's id")
		}
		return printResult(cmd, sent, "%s", sent.ID)
	})
}

func newScheduleDeleteCommand() *cobra.Command {
	return remoteCommand(oneScheduleCommand("delete", "Delete a schedule; what it has sent stays"), func(cmd *cobra.Command, r *remote, args []string) error {
		if err := r.call(cmd.Context(), apiclient.Call{Method: http.MethodDelete, Path: wire.Path(wire.Schedules, args[0]), Once: true}); err != nil {
			return err
		}
		return printResult(cmd, nil, "deleted schedule %s", args[0])
	})
}
