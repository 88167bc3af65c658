package nsq

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
)

// maxFetchedSize bounds the answer of an auth server or an nsqlookupd.
const maxFetchedSize = 1 << 20

func newHTTPClient(o *Options) *http.Client {
	dialer := &net.Dialer{Timeout: o.ConnectTimeout}
	transport := &http.Transport{DialContext: dialer.DialContext}
	if current := o.AuthTLS; current != nil {
		transport.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			return (&tls.Dialer{NetDialer: dialer, Config: current()}).DialContext(ctx, network, address)
		}
	}
	return &http.Client{Timeout: o.RequestTimeout, Transport: transport}
}

// fetchJSON calls another server of the fleet. Its errors never quote the URL,
// whose query may hold a secret.
func (f *Front) fetchJSON(method, address string, query url.Values, body io.Reader, answer any) error {
	request, err := http.NewRequestWithContext(f.closing, method, address, body)
	if err != nil {
		return withoutURL(err)
	}
	merged := request.URL.Query()
	maps.Copy(merged, query)
	request.URL.RawQuery = merged.Encode()
	request.Header.Set("Accept", "application/vnd.nsq; version=1.0")
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := f.client.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	return json.NewDecoder(io.LimitReader(response.Body, maxFetchedSize)).Decode(answer)
}

func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
