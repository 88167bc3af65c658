package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/wire"
)

func newWorkCommand() *cobra.Command {
	var visibility, retryAfter wire.Duration
	drain := wire.Duration(30 * time.Second)
	cmd := &cobra.Command{
		Use:   "work QUEUE [flags] -- COMMAND [ARGUMENT...]",
		Short: "Run a program for each message",
		Long: `Run a program for each message, with the body on its standard input.

Exit status 0 deletes the message. Any other releases it, with the last line of
the program's standard error as the reason. The message stays hidden while the
program runs. A failed message comes again after the queue's backoff or, if that
is not set, after 1s that doubles with each attempt up to 1h. Work that a stop
cuts off does not count as an attempt. The worker stops at SIGINT, SIGTERM or
SIGHUP, and when nobody reads its output any more.

The program also gets VOWQ_QUEUE, VOWQ_MESSAGE_ID, VOWQ_MESSAGE_KEY,
VOWQ_MESSAGE_GROUP, VOWQ_MESSAGE_PRIORITY, VOWQ_MESSAGE_UNIQUE, VOWQ_MESSAGE_REPLAY_OF,
VOWQ_MESSAGE_ATTEMPTS, VOWQ_MESSAGE_MAX_ATTEMPTS and VOWQ_MESSAGE_ATTRIBUTES (JSON).`,
		Example:           "  vowq work emails -- ./send-email\n  vowq work emails --concurrency 70 -- sh -c 'jq -r .to | xargs ./notify'",
		ValidArgsFunction: completeNames(queues),
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() != 1 || len(args) < 2 {
				return fmt.Errorf("give a queue, then --, then the program; usage: %s", cmd.UseLine())
			}
			return nil
		},
	}
	concurrency := cmd.Flags().IntP("concurrency", "c", 1, "most programs that run at once")
	addDurationFlag(cmd.Flags(), &visibility, "visibility", "how long a message stays hidden if this worker dies, instead of the queue's timeout; at least 1s")
	addDurationFlag(cmd.Flags(), &retryAfter, "retry-after", "how long a failed message waits, or the queue's backoff if that is longer; 0 asks for no wait")
	addDurationFlag(cmd.Flags(), &drain, "drain", "how long running programs may go on after a stop")
	exitCodes := cmd.Flags().Bool("exit-codes", false, "let exit status 75 snooze the message for a second, and 65 reject it")
	return remoteCommand(cmd, func(cmd *cobra.Command, r *remote, args []string) error {
		if *concurrency < 1 {
			return errors.New("--concurrency is at least 1")
		}
		if retryAfter < 0 || retryAfter > wire.MaxDelay {
			return fmt.Errorf("--retry-after is 0s to %s", wire.MaxDelay)
		}
		if _, err := exec.LookPath(args[1]); err != nil {
			return err
		}
		// A wrong address or name is told at once; later outages are waited out.
		if _, err := r.info(cmd.Context(), queues, args[0]); err != nil {
			return err
		}
		client, err := vowq.NewClient(vowq.Config{URL: r.url, Key: r.key})
		if err != nil {
			return err
		}
		defer client.Close()
		ctx, stop := context.WithCancelCause(cmd.Context())
		defer stop(nil)
		if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
			var stopListening func()
			ctx, stopListening = signal.NotifyContext(ctx, syscall.SIGHUP)
			defer stopListening()
		}
		output := newWorkerOutput(stop)
		p := &program{
			queue: args[0], argv: args[1:], exitCodes: *exitCodes,
			stopping: ctx.Done(), output: output, logger: slog.New(slog.NewTextHandler(output, nil)),
		}
		if cmd.Flags().Changed("retry-after") {
			p.retryAfter = new(time.Duration(retryAfter))
		}
		err = client.Queue(args[0]).Work(ctx, p.handle, vowq.WorkOptions{
			Concurrency: *concurrency, Visibility: time.Duration(visibility), Drain: cmp.Or(time.Duration(drain), -1), Logger: p.logger,
		})
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			return refusal // without the library's prefix
		}
		if err == nil && errors.Is(context.Cause(ctx), errOutputBroken) {
			return errOutputBroken
		}
		return err
	})
}
