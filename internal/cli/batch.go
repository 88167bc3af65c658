package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/schollz/progressbar/v3"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

var errNotTheBroker = errors.New("the reply does not answer each entry: is that the broker's HTTP port?")

// A batchSender sends to one queue or topic, and counts.
type batchSender struct {
	remote *remote
	path   string
	bar    *progressbar.ProgressBar
	echo   io.Writer // gets each answer as a line of JSON, unless nil

	stored   int
	replaced int // of the stored: those that took the place of a pending message
	kept     int // left out for a pending message of their unique value
	repeats  int // left out for their key
}

func (s *batchSender) send(ctx context.Context, messages []wire.Message) ([]wire.Sent, error) {
	var answer wire.BatchSent
	reply, err := s.remote.Do(ctx, apiclient.Call{Method: http.MethodPost, Path: s.path, In: wire.Batch{Messages: messages}, Out: &answer})
	if reply.InDoubt {
		return nil, fmt.Errorf("%s may or may not be stored: %w", counted(len(messages), "message"), err)
	} else if err != nil {
		return nil, err
	}
	if len(answer.Results) != len(messages) {
		return nil, errNotTheBroker
	}
	// If a retry finds that every message is a repeat, an earlier attempt stored the
	// batch and only its answer was lost. Those messages count as stored.
	lostOK := reply.Retried && !slices.ContainsFunc(answer.Results, func(sent wire.Sent) bool { return !sent.Repeat })
	for _, sent := range answer.Results {
		switch {
		case sent.Repeat && !lostOK:
			s.repeats++
		case sent.Outcome == wire.Kept:
			s.kept++
		case sent.Outcome == wire.Replaced:
			s.stored, s.replaced = s.stored+1, s.replaced+1
		default:
			s.stored++
		}
		if s.echo != nil {
			if err := wire.Encode(s.echo, sent); err != nil {
				return nil, err
			}
		}
	}
	return answer.Results, nil
}

// summary says what became of the messages, to follow a verb such as "sent".
func (s *batchSender) summary() string {
	text := counted(s.stored, "message")
	if s.replaced > 0 {
		text += fmt.Sprintf(", of which %d replaced a pending one", s.replaced)
	}
	if s.kept > 0 {
		text += fmt.Sprintf(", and left out %d whose unique value is pending", s.kept)
	}
	return text
}

// sendBatches says in its error how far it came.
func (s *batchSender) sendBatches(ctx context.Context, split batchSplitter) error {
	defer clearProgress(s.bar)
	err := readBatches(ctx, split, func(batch lineBatch) error {
		if _, err := s.send(ctx, batch.messages); err != nil {
			return fmt.Errorf("from line %d on: %w", batch.firstLine, err)
		}
		addProgress(s.bar, len(batch.messages))
		return nil
	})
	if err != nil {
		return fmt.Errorf("%w; sent %s before that", err, counted(s.stored+s.kept+s.repeats, "message"))
	}
	return nil
}
