package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/wire"
)

const (
	// killAfter is how long a program has between SIGTERM and SIGKILL.
	killAfter = 5 * time.Second
	// maxStderrTail is how much of a program's last words its release can carry.
	maxStderrTail = 1024
	// maxAttributesVariable stays below Linux's limit for one variable.
	maxAttributesVariable = 100 << 10
)

func init() { register(newWorkCommand) }

func newWorkCommand() *cobra.Command {
	visibility, drain := wire.Duration(0), wire.Duration(30*time.Second)
	cmd := &cobra.Command{
		Use:   "work QUEUE [flags] -- COMMAND [ARGUMENT...]",
		Short: "Run a program for each message",
		Long: `Run a program for each message, with the body on its standard input.

Exit status 0 deletes the message. Any other releases it, with the last line of
the program's standard error as the reason. The message stays hidden while the
program runs. Give the queue a --backoff, or a failed message comes again at once.

The program also gets VOWQ_QUEUE, VOWQ_MESSAGE_ID, VOWQ_MESSAGE_KEY,
VOWQ_MESSAGE_GROUP, VOWQ_MESSAGE_ATTEMPTS and VOWQ_MESSAGE_ATTRIBUTES (JSON).`,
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
	addDurationFlag(cmd.Flags(), &visibility, "visibility", "how long a message stays hidden if this worker dies, instead of the queue's timeout")
	addDurationFlag(cmd.Flags(), &drain, "drain", "how long running programs may go on after SIGINT or SIGTERM")
	return remoteCommand(cmd, func(cmd *cobra.Command, r *remote, args []string) error {
		if *concurrency < 1 {
			return errors.New("--concurrency is at least 1")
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
		err = client.Queue(args[0]).Work(cmd.Context(), programHandler(args[0], args[1:]), vowq.WorkOptions{
			Concurrency: *concurrency, Visibility: time.Duration(visibility), Drain: cmp.Or(time.Duration(drain), -1),
			Logger: slog.New(slog.NewTextHandler(os.Stderr, nil)),
		})
		if refusal, ok := errors.AsType[*wire.Error](err); ok {
			return refusal // without the library's prefix
		}
		return err
	})
}

func programHandler(queue string, argv []string) vowq.Handler {
	return func(ctx context.Context, d vowq.Delivery) error {
		var tail stderrTail
		program := exec.CommandContext(ctx, argv[0], argv[1:]...) //nolint:gosec // running the user's program is the point
		program.Stdin, program.Stdout, program.Stderr = bytes.NewReader(d.Body), os.Stdout, io.MultiWriter(&tail, os.Stderr)
		program.Env = append(os.Environ(), messageVariables(queue, &d)...)
		program.WaitDelay = killAfter

		err := runInOwnGroup(ctx, program)
		switch words := tail.lastLine(); {
		case err == nil || errors.Is(err, exec.ErrWaitDelay): // it succeeded, and left a child behind
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case len(words) > 0:
			return fmt.Errorf("%w: %s", err, words)
		}
		return err
	}
}

func messageVariables(queue string, d *vowq.Delivery) []string {
	attributes, err := json.Marshal(d.Attributes)
	if err != nil || len(attributes) > maxAttributesVariable {
		attributes = nil
	}
	return []string{
		"VOWQ_QUEUE=" + queue,
		"VOWQ_MESSAGE_ID=" + d.ID,
		"VOWQ_MESSAGE_KEY=" + d.Key,
		"VOWQ_MESSAGE_GROUP=" + d.Group,
		"VOWQ_MESSAGE_ATTEMPTS=" + strconv.Itoa(d.Attempts),
		"VOWQ_MESSAGE_ATTRIBUTES=" + string(attributes),
	}
}

// A stderrTail keeps the end of what is written to it.
type stderrTail []byte

func (t *stderrTail) Write(p []byte) (int, error) {
	all := append(*t, p...)
	*t = all[max(0, len(all)-maxStderrTail):]
	return len(p), nil
}

func (t *stderrTail) lastLine() []byte {
	text := bytes.TrimSpace(*t)
	return text[bytes.LastIndexByte(text, '\n')+1:]
}
