package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	callTimeout = time.Minute // real time
	maxAnswer   = 4096
	anyPort     = "127.0.0.1:0"
)

var web = &http.Client{Timeout: callTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: maxSends}}

// sendEmail asks the provider for an order's confirmation.
func sendEmail(ctx context.Context, o options, order, key string) error {
	header := http.Header{}
	if !o.NoProviderKey {
		header.Set("Idempotency-Key", key)
	}
	_, err := call(ctx, http.MethodPost, o.ProviderURL+"/emails?order="+url.QueryEscape(order), header)
	return err
}

// call returns the answer's body, or an error unless its status is 2xx.
func call(ctx context.Context, method, address string, header http.Header) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, http.NoBody)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("%s answered %s %s", request.URL.Path, response.Status, body)
	}
	return body, err
}

// serve answers requests until ctx ends.
func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: callTimeout}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
