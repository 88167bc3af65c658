package sqs

import "slices"

const (
	maxBatchEntries  = 10
	maxEntryIDLength = 80
)

// A batchEntry is the start of every entry of a batch, and of its result.
type batchEntry struct {
	ID string `json:"Id" query:"Id"`
}

func (e batchEntry) entryID() string { return e.ID }

// A batchFailure is the result of an entry that was refused on its own.
type batchFailure struct {
	batchEntry
	SenderFault bool
	Code        string
	Message     string
}

func (c *call) failure(entry batchEntry, err error) batchFailure {
	f := c.faultOf(err)
	return batchFailure{entry, true, f.code, f.message}
}

// checkBatch finds the faults that fail a whole batch.
func checkBatch[E interface{ entryID() string }](c *call, entries []E) error {
	if len(entries) == 0 {
		return emptyBatch.with("There should be at least one %sRequestEntry in the request.", c.action)
	}
	if len(entries) > maxBatchEntries {
		return tooManyEntries.with("Maximum number of entries per request are %d. You have sent %d.", maxBatchEntries, len(entries))
	}
	for i, entry := range entries {
		id := entry.entryID()
		if !isName(id, maxEntryIDLength) {
			return invalidEntryID.with("A batch entry id can only contain alphanumeric characters, hyphens and underscores. " +
				"It can be at most 80 letters long.")
		}
		if slices.ContainsFunc(entries[:i], func(earlier E) bool { return earlier.entryID() == id }) {
			return repeatedEntryID.with("Id %s repeated.", id)
		}
	}
	return nil
}

func checkBatchSize(size, limit int) error {
	if size > limit {
		return batchTooLong.with("Batch requests cannot be longer than %d bytes. You have sent %d bytes.", limit, size)
	}
	return nil
}
