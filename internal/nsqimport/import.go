package nsqimport

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/nsqmap"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
)

// A chunk of messages, which is committed at once, ends at whichever of these it reaches first.
const (
	chunkSize  = 1 << 20
	chunkCount = 4096
)

// A Report says what an import did, whether or not it came to its end.
type Report struct {
	Topics, Channels int
	Imported         int64
	// Earlier counts the messages that an earlier import had brought over.
	Earlier int64
	findings
}

type importer struct {
	source   *Source
	broker   *broker.Broker
	progress func(bytes int64)
	report   Report
}

// ImportInto opens vowq's directory and copies everything that is not there
// yet. It tells progress of each step towards [Source.Size]. The report is nil
// if the directory could not be opened.
func (s *Source) ImportInto(ctx context.Context, data string, progress func(bytes int64)) (*Report, error) {
	from, _ := os.Stat(s.dir) // SameFile is false for what is not there
	if to, _ := os.Stat(data); os.SameFile(from, to) {
		return nil, fmt.Errorf("%s is nsqd's directory, which stays as it is; choose another with --data", data)
	}
	opened, err := store.Open(data, store.Options{})
	if err != nil {
		return nil, err
	}
	b, err := broker.Alone(opened, broker.Options{})
	if err != nil {
		return nil, err
	}
	report, err := s.copyTo(ctx, b, progress)
	return report, cmp.Or(err, b.Close())
}

func (s *Source) copyTo(ctx context.Context, b *broker.Broker, progress func(bytes int64)) (*Report, error) {
	im := &importer{source: s, broker: b, progress: progress}
	im.report.findings = findings{slices.Clone(s.found.Damage), slices.Clone(s.found.Remarks)}
	// Every channel exists before a topic's messages are sent. Going backwards
	// then puts them behind the channels' own, which are older.
	for _, q := range s.queues {
		if err := cmp.Or(context.Cause(ctx), im.create(q)); err != nil {
			return &im.report, err
		}
	}
	for _, q := range slices.Backward(s.queues) {
		if err := im.copyQueue(ctx, q); err != nil {
			return &im.report, err
		}
	}
	return &im.report, nil
}

// create pauses only what it makes, so that a later import undoes nobody's resume.
func (im *importer) create(q *diskQueue) error {
	if kind, _ := q.target(); kind == queue.Topic {
		im.report.Topics++
		topic := nsqmap.Defaults().Topic(q.topic)
		topic.Settings.Paused = q.paused
		return im.broker.CreateTopic(topic)
	}
	im.report.Channels++
	channel := nsqmap.Defaults().Channel(q.topic, q.channel)
	channel.Settings.Paused = q.paused
	return im.broker.CreateSubscriber(q.topic, channel)
}

func (im *importer) copyQueue(ctx context.Context, q *diskQueue) error {
	r := &im.report
	before, damage := r.Imported+r.Earlier, len(r.Damage)
	for i := range q.files {
		if err := im.copyFile(ctx, q, &q.files[i]); err != nil {
			return fmt.Errorf("%s: %w", q.files[i].name, err)
		}
	}
	if found := r.Imported + r.Earlier - before; found < q.meta.depth && len(r.Damage) == damage {
		r.remark(q.metaName(), "counts %d messages, but its files hold %d; unless nsqd crashed, some are lost", q.meta.depth, found)
	}
	return nil
}

func (im *importer) copyFile(ctx context.Context, q *diskQueue, f *dataFile) error {
	opened, err := im.source.files.Open(f.name)
	if err != nil {
		return err
	}
	defer opened.Close()
	file, ok := opened.(io.ReaderAt)
	if !ok {
		return errors.New("not a file")
	}
	mark, err := im.bookmarkOf(q, f, file)
	if err != nil {
		return err
	}
	records := newRecordReader(file, f.start, f.size)
	var failure error
	for failure == nil {
		began := records.offset
		var chunk []queue.Message
		chunk, failure = im.readChunk(records, mark.offset)
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := mark.sendUpTo(im.broker, chunk, records.offset); err != nil {
			return err
		}
		im.report.Imported += int64(len(chunk))
		im.progress(records.offset - began)
	}
	left := f.size - records.offset
	im.progress(left)
	switch {
	case errors.Is(failure, io.EOF):
	case errors.Is(failure, errCutShort) && q.wasUnfinished(f, records.offset):
		im.report.remark(f.name, "at offset %d %v, as after a crash; its %d bytes are left out", records.offset, failure, left)
	default:
		im.report.damage(f.name, "at offset %d %v; the %d bytes from there on are left out", records.offset, failure, left)
	}
	return nil
}

// readChunk leaves out the records that end at or before done.
func (im *importer) readChunk(records *recordReader, done int64) (chunk []queue.Message, _ error) {
	for end := records.offset + chunkSize; records.offset < end && len(chunk) < im.source.chunkCount; {
		m, err := records.next()
		switch {
		case err != nil:
			return chunk, err
		case records.offset <= done:
			im.report.Earlier++
		default:
			chunk = append(chunk, m)
		}
	}
	return chunk, nil
}
