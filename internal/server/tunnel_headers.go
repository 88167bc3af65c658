package server

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A client may sign any header, but a proxy drops those that are about one hop, and
// HTTP/2 rewrites others. So a follower sends each such header under a name with
// this prefix, which nothing on the way touches, and the leader puts it back.
const wrappedPrefix = "Vowq-Was-"

// wrapHeaders adds to out each header of in that would not arrive as it is.
func wrapHeaders(in *http.Request, out http.Header) {
	for name := range out {
		// The follower has answered Expect, and HTTP/2 cuts up cookies.
		if name == "Expect" || name == "Cookie" || strings.HasPrefix(name, wrappedPrefix) {
			delete(out, name)
		}
	}
	for name, values := range in.Header {
		// HTTP/2 sends only the first User-Agent, and its own count of the body.
		rewritten := name == "User-Agent" && (len(values) > 1 || values[0] == "") ||
			name == "Content-Length" && (in.ContentLength == 0 || values[0] != strconv.FormatInt(in.ContentLength, 10))
		if rewritten || !slices.Equal(values, out[name]) {
			out[wrappedPrefix+name] = values
		}
	}
	if len(in.TransferEncoding) > 0 { // net/http has taken it out of the headers
		out[wrappedPrefix+"Transfer-Encoding"] = in.TransferEncoding
	}
}

// unwrapHeaders undoes wrapHeaders.
func unwrapHeaders(header http.Header) {
	originals := http.Header{}
	for name, values := range header {
		if original, wrapped := strings.CutPrefix(name, wrappedPrefix); wrapped {
			originals[original] = values
			delete(header, name)
		}
	}
	for name, values := range originals {
		header[name] = values
	}
}
