package server

import (
	"log/slog"
	"strings"
)

// httpLog takes net/http's complaints. A failed handshake is only logged for debugging: every
// probe of a TLS port by a load balancer makes one.
type httpLog struct{ logger *slog.Logger }

func (l httpLog) Write(line []byte) (int, error) {
	if text := strings.TrimSpace(string(line)); strings.HasPrefix(text, "http: TLS handshake error") {
		l.logger.Debug(text)
	} else {
		l.logger.Warn(text)
	}
	return len(line), nil
}
