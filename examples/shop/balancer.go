package main

import (
	"context"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
)

// A balancer stands before the workers, as one does before any web application.
type balancer struct {
	workers [workers]atomic.Pointer[url.URL]
	turn    atomic.Uint64
}

// start returns its address. Requests may come once every worker has been set.
func (b *balancer) start(ctx context.Context, fail func(error)) (string, error) {
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return "", err
	}
	proxy := &httputil.ReverseProxy{
		Transport: web.Transport,
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(b.workers[b.turn.Add(1)%workers].Load()) },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
	go func() { fail(serve(ctx, listener, proxy)) }()
	return "http://" + listener.Addr().String(), nil
}

func (b *balancer) setWorker(i int, address string) error {
	parsed, err := url.Parse(address)
	if err == nil {
		b.workers[i].Store(parsed)
	}
	return err
}
