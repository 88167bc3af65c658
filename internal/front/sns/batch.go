package sns

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

const maxEntryIDLength = 80

var entryIDPattern = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

type publishEntry struct {
	aws.BatchEntry
	publication
}

type publishBatchInput struct {
	topicAddress
	Entries []publishEntry `query:"PublishBatchRequestEntries.member"`
}

func badBatch(code, format string, args ...any) error {
	return aws.FaultKind{Status: 400, Code: code}.With(format, args...)
}

// check finds the faults for which AWS refuses a whole batch. Most faults of one
// entry are among them.
func (in *publishBatchInput) check(s *queue.Settings) error {
	switch {
	case len(in.Entries) == 0:
		return badBatch("EmptyBatchRequest", "The batch request doesn't contain any entries.")
	case len(in.Entries) > aws.MaxBatchEntries:
		return badBatch("TooManyEntriesInBatchRequest", "The batch request contains more entries than permissible.")
	}
	size := 0
	for i := range in.Entries {
		entry := &in.Entries[i]
		switch id := entry.ID; {
		case len(id) > maxEntryIDLength:
			return badBatch("InvalidBatchEntryId", "The Id of a batch entry in the batch request is too long: %.256s", id)
		case !entryIDPattern.MatchString(id):
			return badBatch("InvalidBatchEntryId", "The Id of a batch entry in the batch request contains an impermissible character: %s", id)
		case slices.ContainsFunc(in.Entries[:i], func(earlier publishEntry) bool { return earlier.ID == id }):
			return badBatch("BatchEntryIdsNotDistinct", "Two or more batch entries in the request have the same Id.")
		}
		_, structureErr := entry.texts()
		if err := cmp.Or(checkAttributes(entry.MessageAttributes), structureErr, checkOrdering(entry.Ordering, s)); err != nil {
			return err
		}
		size += entry.size()
	}
	if size > max(publishLimit(s), defaultPublishSize) {
		return badBatch("BatchRequestTooLong", "The length of all the messages put together is more than the limit.")
	}
	return nil
}

type publishedEntry struct {
	aws.BatchEntry
	publishOutput
}

type publishBatchOutput struct {
	Successful []publishedEntry   `query:"Successful.member"`
	Failed     []aws.BatchFailure `query:"Failed.member"`
}

func (c call) publishBatch(in *publishBatchInput) (out publishBatchOutput, err error) {
	topic, settings, err := c.openTopic(in.TopicArn)
	if err := cmp.Or(err, in.check(&settings)); err != nil {
		return out, err
	}
	var accepted []aws.BatchEntry
	var messages []queue.Message
	for _, entry := range in.Entries {
		if m, err := c.preparePublication(&entry.publication, topic, &settings); err != nil {
			out.Failed = append(out.Failed, c.Failure(entry.BatchEntry, err))
		} else {
			accepted, messages = append(accepted, entry.BatchEntry), append(messages, m)
		}
	}
	sent, err := c.broker.Publish(topic, messages...)
	for i := range sent {
		out.Successful = append(out.Successful, publishedEntry{accepted[i], published(sent[i], settings.FIFO)})
	}
	return out, err
}
