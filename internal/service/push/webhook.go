package push

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/settings"
)

// webhook posts a message's body as it is, with the headers of Standard Webhooks.
type webhook struct{}

func (webhook) Request(r *queue.PushRequest, header http.Header) ([]byte, error) {
	id, timestamp := r.ID.String(), strconv.FormatInt(time.Now().Unix(), 10)
	header["Webhook-Id"], header["Webhook-Timestamp"] = []string{id}, []string{timestamp}
	header["Vowq-Attempts"] = []string{strconv.FormatUint(uint64(r.Attempts), 10)}
	if header["Idempotency-Key"] = []string{id}; r.Key != "" {
		header["Idempotency-Key"][0] = headerText(r.Key)
	}
	if r.Group != "" {
		header["Vowq-Group"] = []string{headerText(r.Group)}
	}
	if r.MaxAttempts > 0 {
		header["Vowq-Max-Attempts"] = []string{strconv.Itoa(r.MaxAttempts)}
	}
	if original := r.ReplayOf(); original != "" { // it has the original's key
		header["Vowq-Replay-Of"] = []string{headerText(original)}
	}
	for _, a := range r.Attributes {
		if strings.EqualFold(a.Name, "Content-Type") && len(a.Value) <= queue.MaxKeyLength && settings.FitsHeader(string(a.Value)) {
			header["Content-Type"] = []string{string(a.Value)}
		}
	}
	if header["Content-Type"] == nil {
		header["Content-Type"] = []string{"application/octet-stream"}
	}
	keys, err := settings.SigningKeys(r.Secret)
	if len(keys) > 0 {
		header["Webhook-Signature"] = []string{sign(keys, id, timestamp, r.Body)}
	}
	return r.Body, err
}

// headerText percent-encodes text that a header would not carry unchanged.
func headerText(text string) string {
	if settings.FitsHeader(text) && strings.TrimSpace(text) == text {
		return text
	}
	return url.PathEscape(text)
}

func sign(keys [][]byte, id, timestamp string, body []byte) string {
	signatures := make([]string, len(keys))
	for i, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + timestamp + "."))
		mac.Write(body)
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	return strings.Join(signatures, " ")
}

func (webhook) Judge(result *queue.PushResult, answer *http.Response) {
	if answer == nil {
		return
	}
	switch status := answer.StatusCode; {
	case status/100 == 2:
		result.Verdict = queue.PushDone
	case status >= http.StatusBadRequest && strings.EqualFold(answer.Header.Get("Vowq-Reject"), "true"):
		result.Verdict = queue.PushRejected
	case status == http.StatusGone:
		result.Verdict = queue.PushGone
	case status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable:
		if wait, given := retryAfter(answer.Header.Get("Retry-After"), time.Now()); given {
			result.Verdict, result.Wait = queue.PushBusy, wait
		}
	}
}

// retryAfter reads seconds or a date.
func retryAfter(text string, now time.Time) (_ time.Duration, given bool) {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second, true
	}
	at, err := http.ParseTime(text)
	return at.Sub(now), err == nil
}
