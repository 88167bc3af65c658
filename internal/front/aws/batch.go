package aws

import "slices"

// MaxBatchEntries is also the most messages that one receive returns.
const MaxBatchEntries = 10

const maxEntryIDLength = 80

// A BatchEntry is the start of every entry of a batch, and of its result.
type BatchEntry struct {
	ID string `json:"Id" query:"Id"`
}

func (e BatchEntry) entryID() string { return e.ID }

// A BatchFailure is the result of an entry that was refused on its own.
type BatchFailure struct {
	BatchEntry
	SenderFault bool
	Code        string
	Message     string
}

// Failure returns the result of an entry that was refused with err.
func (c *Call) Failure(entry BatchEntry, err error) BatchFailure {
	f := c.FaultOf(err)
	return BatchFailure{entry, true, f.Code, f.Message}
}

// CheckBatch finds the faults that fail a whole batch.
func CheckBatch[E interface{ entryID() string }](c *Call, entries []E) error {
	if len(entries) == 0 {
		return emptyBatch.With("There should be at least one %sRequestEntry in the request.", c.Action)
	}
	if len(entries) > MaxBatchEntries {
		return tooManyEntries.With("Maximum number of entries per request are %d. You have sent %d.", MaxBatchEntries, len(entries))
	}
	for i, entry := range entries {
		id := entry.entryID()
		if !isName(id, maxEntryIDLength) {
			return invalidEntryID.With("A batch entry id can only contain alphanumeric characters, hyphens and underscores. " +
				"It can be at most 80 letters long.")
		}
		if slices.ContainsFunc(entries[:i], func(earlier E) bool { return earlier.entryID() == id }) {
			return repeatedEntryID.With("Id %s repeated.", id)
		}
	}
	return nil
}

// CheckBatchSize refuses a batch whose messages together are over limit.
func CheckBatchSize(size, limit int) error {
	if size > limit {
		return batchTooLong.With("Batch requests cannot be longer than %d bytes. You have sent %d bytes.", limit, size)
	}
	return nil
}
