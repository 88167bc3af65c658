package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// With --push the workers are a web application, and use no queue client.

const (
	maxPushedBody = 4096
	maxPushAge    = 5 * time.Minute // real time
)

// ServeHTTP is the handler: 2xx deletes the message, and anything else releases it.
func (w *worker) ServeHTTP(answer http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(answer, r.Body, maxPushedBody))
	if err != nil || !signedWith(w.PushKey, r.Header, body) {
		http.Error(answer, "the signature is wrong", http.StatusUnauthorized)
		return
	}
	var args confirmation
	if err := json.Unmarshal(body, &args); err != nil {
		answer.Header().Set("Vowq-Reject", "true") // no retry would help
		http.Error(answer, err.Error(), http.StatusBadRequest)
		return
	}
	// The key comes from the body, since the signature covers no Idempotency-Key.
	if err := w.sendOnce(r.Context(), args.Order, "confirmation:"+args.Order); err != nil {
		http.Error(answer, err.Error(), http.StatusBadGateway)
	}
}

// signedWith checks a request as Standard Webhooks has it. Its libraries do this in one call.
func signedWith(key []byte, header http.Header, body []byte) bool {
	timestamp := header.Get("Webhook-Timestamp")
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > maxPushAge {
		return false
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(header.Get("Webhook-Id") + "." + timestamp + "."))
	mac.Write(body)
	want := "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	return slices.ContainsFunc(strings.Fields(header.Get("Webhook-Signature")), func(given string) bool {
		return hmac.Equal([]byte(given), []byte(want))
	})
}

func (w *worker) servePushes(ctx context.Context) error {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return err
	}
	announce("http://" + listener.Addr().String())
	return serve(ctx, listener, w)
}
