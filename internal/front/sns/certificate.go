package sns

import (
	"errors"
	"net/http"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/front/aws"
	"github.com/vowq/vowq/internal/queue"
)

// WithCertificate serves the SigningCertURL of envelopes, to anyone, and passes
// every other request to next.
func WithCertificate(b *broker.Broker, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fingerprint, asks := aws.CertificateAt(r.URL.Path)
		if !asks || r.Method != http.MethodGet && r.Method != http.MethodHead {
			next.ServeHTTP(w, r)
			return
		}
		switch signer, err := b.ExistingSigner(); {
		case err != nil && !errors.Is(err, queue.ErrOldFormat):
			http.Error(w, "the broker cannot read its certificate; try again", http.StatusServiceUnavailable)
		case signer == nil || signer.Fingerprint != fingerprint:
			http.Error(w, "this broker has no such certificate", http.StatusNotFound)
		default:
			w.Header().Set("Content-Type", "text/plain")
			_, _ = w.Write(signer.Certificate) // it fails only if the caller has gone
		}
	})
}
