package apiclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/vowq/vowq/internal/wire"
)

const (
	// How long a first attempt waits for its answer. With another node to turn
	// to, that is about as long as the others take to replace a frozen leader.
	patienceInCluster = 2 * time.Second
	patienceAlone     = 30 * time.Second
	patiencePerMiB    = time.Second

	replyTimeout = 2 * time.Minute // for the body, once the answer has begun
	maxReplySize = 256 << 20
)

var errSilent = errors.New("no answer in time")

func (c *Client) patience(call *Call, size int) time.Duration {
	base := patienceAlone
	if len(c.addresses) > 1 && !call.Once && c.retryFor > 0 {
		base = patienceInCluster
	}
	return base + time.Duration(size>>20)*patiencePerMiB
}

func (c *Client) attempt(ctx context.Context, address string, call *Call, body []byte, patience time.Duration) (Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(call.Wait+patience, func() { cancel(errSilent) })
	defer silence.Stop()

	asked := time.Now()
	response, err := c.request(ctx, address, call, body)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	silence.Reset(replyTimeout)
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReplySize))
	if err != nil {
		return Reply{}, fmt.Errorf("reading the answer from %s: %w", address, err)
	}
	if call.Out != nil && json.Unmarshal(data, call.Out) != nil {
		return Reply{}, wire.Errorf(wire.UnknownRoute, "the answer from %s is not vowq's: is that the broker's HTTP port?", address)
	}
	return Reply{Status: response.StatusCode, Asked: asked}, nil
}

// Open makes one GET at the current address and returns its body as a stream,
// for replies that are not JSON. Only ctx bounds it.
func (c *Client) Open(ctx context.Context, path string) (*http.Response, error) {
	return c.request(ctx, c.addresses[c.current.Load()], &Call{Method: http.MethodGet, Path: path}, nil)
}

// request returns a response only if its status is 2xx.
func (c *Client) request(ctx context.Context, address string, call *Call, body []byte) (*http.Response, error) {
	target := address + call.Path
	if len(call.Query) > 0 {
		target += "?" + call.Query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, call.Method, target, bytes.NewReader(body))
	if err != nil {
		return nil, wire.Errorf(wire.Invalid, "%v", err)
	}
	maps.Copy(request.Header, call.Header)
	if len(body) > 0 {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		if wrapper, ok := errors.AsType[*url.Error](err); ok {
			err = wrapper.Err
		}
		return nil, fmt.Errorf("cannot reach the broker at %s: %w", address, err)
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, refusalOf(address, response)
	}
	return response, nil
}

// refusalOf also makes sense of a proxy's error page.
func refusalOf(address string, response *http.Response) *wire.Error {
	var failure wire.Failure
	data, _ := io.ReadAll(io.LimitReader(response.Body, wire.MaxRequestSize)) // the status says enough
	if json.Unmarshal(data, &failure) == nil && failure.Error != nil && failure.Error.Code != "" {
		return failure.Error
	}
	code := wire.UnknownRoute
	switch status := response.StatusCode; {
	case status >= http.StatusInternalServerError, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		code = wire.Unavailable
	case status == http.StatusRequestEntityTooLarge:
		code = wire.TooLarge // a smaller batch may pass
	}
	return wire.Errorf(code, "%s answered %s: %.200q", address, response.Status, bytes.TrimSpace(data))
}
