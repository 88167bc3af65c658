package wire

import (
	"net/url"
	"strings"
)

// The two collections under /v1.
const (
	Queues = "queues"
	Topics = "topics"
)

// ReceiveIDHeader names a receive, so that another call can end its wait. It is
// a header because a broker that does not know it would refuse a parameter.
const ReceiveIDHeader = "Vowq-Receive-Id"

// RequestKeyHeader says that those of a batch's keys which start with its value
// were made up for this request, so that the broker need remember only one of
// them. A broker that does not know it remembers them all.
const RequestKeyHeader = "Vowq-Request-Key"

// Path joins segments under /v1. Each stays one segment, whatever it holds.
func Path(segments ...string) string {
	var path strings.Builder
	path.WriteString("/v1")
	for _, segment := range segments {
		escaped := url.PathEscape(segment)
		if segment == "." || segment == ".." {
			escaped = strings.Repeat("%2E", len(segment))
		}
		path.WriteString("/" + escaped)
	}
	return path.String()
}
