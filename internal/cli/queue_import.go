package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/textfile"
	"github.com/vowq/vowq/internal/wire"
)

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import NAME [FILE]",
		Short: "Send the messages of an export, or those saved from SQS, to a queue",
		Long: "Send the messages of an export, from FILE or standard input, to a queue that exists.\n" +
			"Every line is checked before the first is sent. The least that a line holds is {\"body\": \"text\"}.\n\n" +
			"With --format sqs it reads what `aws sqs receive-message` prints: one reply or many, or their messages.",
		Example:           "  vowq queue import emails emails.jsonl\n  gunzip < emails.jsonl.gz | vowq queue import emails\n  vowq queue import emails replies.json --format sqs",
		Args:              argumentsBetween(1, 2),
		ValidArgsFunction: completeNames(queues),
	}
	format := cmd.Flags().String("format", "vowq", "the file's `format`: vowq for an export, or sqs")
	newKeys := cmd.Flags().Bool("new-keys", false, "replace the messages' keys, so that none is taken for a repeat")
	keepAttempts := cmd.Flags().Bool("keep-attempts", false, "keep each message's count of attempts, instead of starting at 0")
	return remoteCommand(cmd, func(cmd *cobra.Command, r *remote, args []string) error {
		split := importFormats[strings.ToLower(*format)]
		if split == nil {
			return fmt.Errorf("--format is vowq or sqs, not %.40q", *format)
		}
		info, err := r.info(cmd.Context(), queues, args[0])
		if err != nil {
			return err
		}
		source, closeSource, err := openTwice(cmd.InOrStdin(), args[1:])
		if err != nil {
			return err
		}
		defer closeSource()
		job := importJob{queue: &info, keyPrefix: wire.GenerateKey(), newKeys: *newKeys, keepAttempts: *keepAttempts}
		total, err := countMessages(cmd.Context(), split(&job, source.first))
		if err != nil {
			return fmt.Errorf("%w; nothing was sent", err)
		}
		sender := batchSender{remote: r, path: queues.path(info.Name, "batch"), bar: newMessageProgress("importing", total)}
		if err := sender.sendBatches(cmd.Context(), split(&job, source.second)); err != nil {
			return err
		}
		summary := sender.summary()
		if job.again > 0 {
			summary += fmt.Sprintf(" (and passed over %s of them)", counted(job.again, "further appearance"))
		}
		if sender.repeats > 0 {
			return fmt.Errorf("imported %s, and left out %d whose key the queue has seen inside its key window; "+
				"--new-keys imports every line", summary, sender.repeats)
		}
		return printResult(cmd, nil, "imported %s", summary)
	})
}

var importFormats = map[string]func(*importJob, io.Reader) batchSplitter{"vowq": (*importJob).splitExport, "sqs": (*importJob).splitSQS}

// inputReadTwice are two readers of the same bytes, to be read one after the other.
type inputReadTwice struct{ first, second io.Reader }

// openTwice keeps a copy of input that cannot be read again, such as a pipe.
func openTwice(in io.Reader, path []string) (_ inputReadTwice, closeAll func(), err error) {
	closeAll = func() {}
	if len(path) > 0 && path[0] != "-" {
		file, err := os.Open(path[0])
		if err != nil {
			return inputReadTwice{}, nil, err
		}
		in, closeAll = file, func() { _ = file.Close() } // it was only read
		if stat, err := file.Stat(); err == nil && stat.Mode().IsRegular() {
			return inputReadTwice{io.NewSectionReader(file, 0, stat.Size()), io.NewSectionReader(file, 0, stat.Size())}, closeAll, nil
		}
	}
	closeInput := closeAll
	spool, err := os.CreateTemp("", "vowq-import-")
	if err != nil {
		closeInput()
		return inputReadTwice{}, nil, err
	}
	closeAll = func() {
		closeInput()
		_, _ = spool.Close(), os.Remove(spool.Name()) // it is scratch
	}
	return inputReadTwice{io.TeeReader(in, spool), io.NewSectionReader(spool, 0, 1<<62)}, closeAll, nil
}

type importJob struct {
	queue     *wire.Info
	keyPrefix string // of the keys that lines get, so that the retry of a batch stores nothing twice

	newKeys, keepAttempts bool

	again int // how often the input repeats a message, once it has been read
}

// countMessages fails if any of them is bad.
func countMessages(ctx context.Context, split batchSplitter) (total int, err error) {
	err = readBatches(ctx, split, func(batch lineBatch) error {
		total += len(batch.messages)
		return nil
	})
	return total, err
}

// An importLine is an exported message. A line from elsewhere may also have the fields of a send.
type importLine struct {
	wire.Delivery
	wire.When
	IfPending string        `json:"if_pending"`
	MaxWait   wire.Duration `json:"max_wait"`
}

func (j *importJob) splitExport(in io.Reader) batchSplitter {
	return splitLines(in, wire.MaxBatchSize, j.parse)
}

// startOfSQS matches the first line of a reply or a message that aws printed.
var startOfSQS = regexp.MustCompile(`^\s*(\{\s*$|\{\s*"(Messages|MessageId|Body)")`)

func (j *importJob) parse(number int, line []byte) (*wire.Message, error) {
	var exported importLine
	if err := wire.Decode(textfile.TrimMark(line), &exported); err != nil { // files may have been joined
		if startOfSQS.Match(textfile.TrimMark(line)) {
			err = fmt.Errorf("%w; what aws printed takes --format sqs", err)
		}
		return nil, err
	}
	m := &wire.Message{Content: exported.Content, Delay: exported.Delay, At: exported.At, IfPending: exported.IfPending, MaxWait: exported.MaxWait}
	m.Attempts = exported.Attempts
	if m.Delay == nil && m.At.IsZero() { // with no ready_at either, it is ready at once
		m.Delay = new(wire.Duration(max(time.Until(exported.ReadyAt.Time), 0)))
	}
	if m.Unique != "" && m.IfPending == "" && m.SentAt.IsZero() {
		m.SentAt = wire.UTC(time.Now()) // the mark of an import, which is never dropped for its value
	}
	return m, j.prepare(number, m)
}

// prepare applies the flags to a message of either format, and checks it. Each has a number of its own.
func (j *importJob) prepare(number int, m *wire.Message) error {
	if !j.keepAttempts { // a dead letter's would have it die again, unhandled
		m.Attempts = 0
	}
	if m.Key == "" || wire.IsGeneratedKey(m.Key) || j.newKeys {
		m.Key = j.keyPrefix + ":" + strconv.Itoa(number)
	}
	body, err := m.Bytes()
	m.SetBody(body)
	return cmp.Or(err, m.Check(), checkSize(len(body), m.Attributes, j.queue))
}

func checkSize(size int, attributes map[string]wire.Attribute, to *wire.Info) error {
	for name, a := range attributes {
		size += len(name) + len(a.StoredType()) + len(a.Value)
	}
	if limit := to.Settings.MaxMessageSize; size > limit {
		return fmt.Errorf("a message of %d bytes is over the limit of %d for %q", size, limit, to.Name)
	}
	return nil
}
