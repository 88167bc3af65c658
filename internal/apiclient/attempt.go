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
	timeoutInCluster = 2 * time.Second
	timeoutAlone     = 30 * time.Second
	timeoutPerMiB    = time.Second

	replyTimeout = 2 * time.Minute // for the body, once the answer has begun
	maxReplySize = 256 << 20
)

var errNoAnswer = errors.New("no answer in time")

// firstTimeout is how long the first attempt of a call waits for its answer.
func (c *Client) firstTimeout(call *Call, size int) time.Duration {
	base := timeoutAlone
	if len(c.addresses) > 1 && !call.Once && c.retryFor > 0 {
		base = timeoutInCluster
	}
	return base + call.Slow + time.Duration(size>>20)*timeoutPerMiB
}

func (c *Client) attempt(ctx context.Context, address string, call *Call, body *body, timeout time.Duration) (Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(call.Wait+timeout, func() { cancel(errNoAnswer) })
	defer timer.Stop()

	asked := time.Now()
	response, err := c.request(ctx, address, call, body)
	if body.mayBeUnread(err) {
		c.brokerReadsBinary.Store(false)
		if *body, err = encodeJSON(call.In); err == nil {
			response, err = c.request(ctx, address, call, body)
		}
	}
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	timer.Reset(replyTimeout)
	data, err := readAnswer(response)
	if err != nil {
		return Reply{}, fmt.Errorf("reading the answer from %s: %w", address, err)
	}
	if call.Out != nil && c.decode(response, data, call.Out) != nil {
		return Reply{Status: response.StatusCode}, wire.Errorf(wire.UnknownRoute, "the answer from %s is not vowq's: is that the broker's HTTP port?", address)
	}
	return Reply{Status: response.StatusCode, Asked: asked}, nil
}

// Open makes one GET at the current address and returns its body as a stream,
// for replies that are not JSON. Only ctx bounds it.
func (c *Client) Open(ctx context.Context, path string) (*http.Response, error) {
	return c.request(ctx, c.addresses[c.current.Load()], &Call{Method: http.MethodGet, Path: path}, new(body))
}

// request returns a response only if its status is 2xx.
func (c *Client) request(ctx context.Context, address string, call *Call, body *body) (*http.Response, error) {
	target := address + call.Path
	if len(call.Query) > 0 {
		target += "?" + call.Query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, call.Method, target, bytes.NewReader(body.data))
	if err != nil {
		return nil, wire.Errorf(wire.Invalid, "%v", err)
	}
	maps.Copy(request.Header, call.Header)
	if len(body.data) > 0 {
		request.Header.Set("Content-Type", body.contentType)
	}
	if c.binary {
		request.Header["Accept"] = acceptBoth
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
		return nil, errorOf(address, response)
	}
	return response, nil
}

// errorOf reads a failed response, which may be the broker's or a proxy's error page.
func errorOf(address string, response *http.Response) *wire.Error {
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
