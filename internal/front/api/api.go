// Package api is the native HTTP API under /v1. It turns requests into broker
// calls and holds no queue rules. openapi.yaml is its description.
package api

import (
	"bytes"
	"cmp"
	_ "embed"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/declare"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/textfile"
	"github.com/vowq/vowq/internal/wire"
	"github.com/vowq/vowq/internal/wire/compact"
)

//go:embed openapi.yaml
var description []byte

// Options are all optional.
type Options struct {
	Guard *auth.Guard
	// Declared returns what the config file declares at the moment.
	Declared func() *declare.Index
}

type front struct {
	broker *broker.Broker
	guard  *auth.Guard
	mux    *http.ServeMux

	declared func() *declare.Index
	receives *namedReceives
}

// A call is one request to a route, from a caller who has the route's right.
type call struct {
	w     http.ResponseWriter
	r     *http.Request
	key   *auth.Key
	kind  queue.Kind
	name  string
	query query
	body  []byte // good until the handler returns

	declared *declare.Index
}

// New returns the handler of every path under /v1.
func New(b *broker.Broker, options Options) http.Handler {
	f := &front{broker: b, guard: options.Guard, mux: http.NewServeMux(), receives: new(namedReceives)}
	if f.declared = options.Declared; f.declared == nil {
		f.declared = func() *declare.Index { return nil }
	}
	methods := map[string][]string{}
	for _, route := range routes() {
		f.mux.Handle(route.method+" "+route.path, Protect(f.guard, func(w http.ResponseWriter, r *http.Request, key *auth.Key) error {
			return f.as(key, r).serve(&route, &call{w: w, r: r, key: key, kind: route.kind, name: r.PathValue("name"), declared: f.declared()})
		}))
		methods[route.path] = append(methods[route.path], route.method)
	}
	for path, allowed := range methods {
		f.mux.Handle(path, Protect(f.guard, wrongMethod(allowed)))
	}
	f.mux.Handle("/", Protect(f.guard, unknownRoute))
	return f
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The mux would redirect /v1/queues//purge to a queue named "purge".
	if p := r.URL.EscapedPath(); path.Clean(p) != p {
		Protect(f.guard, unknownRoute).ServeHTTP(w, r)
		return
	}
	f.mux.ServeHTTP(w, r)
}

// as returns the front for one call, whose changes the broker logs as the caller's.
func (f *front) as(key *auth.Key, r *http.Request) *front {
	own := *f
	own.broker = f.broker.As(ActorOf(key, r))
	return &own
}

// ActorOf names a caller in the log of administrative changes.
func ActorOf(key *auth.Key, r *http.Request) broker.Actor {
	return broker.Actor{Key: key.ID, From: r.RemoteAddr, Via: "api"}
}

func (f *front) serve(route *route, c *call) (err error) {
	allowed := func() error {
		if route.right == "" {
			return nil
		}
		return c.key.Check(route.right, c.name)
	}
	if err := allowed(); err != nil {
		return err
	}
	if route.right != auth.Send { // a send does not wait, and most calls are sends
		ctx, stop := c.key.While(c.r.Context(), allowed)
		defer stop()
		c.r = c.r.WithContext(ctx)
	}
	if c.query, err = parseQuery(c.r.URL.RawQuery, route.parameters); err != nil {
		return err
	}
	limit, err := f.bodyLimit(route, c)
	if err != nil {
		return err
	}
	buffer, _ := buffers.Get().(*bytes.Buffer)
	defer recycle(buffer)
	if err := readBody(buffer, c.r, limit); err != nil {
		return err
	}
	if c.body = buffer.Bytes(); route.body == noBody && c.decode(&struct{}{}) != nil {
		return wire.Errorf(wire.Invalid, "this route takes no body%s", hint(route.parameters))
	}
	if err := cmp.Or(auth.Lost(c.r.Context()), allowed()); err != nil { // the body may have taken long
		return err
	}
	if err := route.handle(f, c); err != nil {
		return cmp.Or(auth.Lost(c.r.Context()), err)
	}
	return nil
}

// decode reads the body into v. No body is the same as {}.
func (c *call) decode(v any) error {
	if len(c.body) == 0 {
		return nil
	}
	var err error
	if isCompact(c.r.Header.Get("Content-Type")) {
		err = compact.Decode(c.body, v)
	} else {
		err = wire.Decode(textfile.TrimMark(c.body), v)
	}
	if err != nil {
		return wire.Errorf(wire.Invalid, "%v", err)
	}
	return nil
}

// Protect answers callers without a valid token itself. It passes the others
// to handle, which checks the key's rights, and writes handle's error.
func Protect(guard *auth.Guard, handle func(http.ResponseWriter, *http.Request, *auth.Key) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		key, err := identify(guard, r)
		if err == nil {
			err = handle(w, r, key)
		}
		if err != nil {
			WriteError(w, err)
		}
	})
}

func identify(guard *auth.Guard, r *http.Request) (*auth.Key, error) {
	if key := guard.Anonymous(); key != nil {
		return key, nil
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil, wire.Errorf(wire.Unauthenticated, "this broker needs an access key, as in \"Authorization: Bearer ID:SECRET\"")
	}
	if key := guard.Authenticate(strings.TrimSpace(token)); key != nil {
		return key, nil
	}
	return nil, wire.Errorf(wire.Unauthenticated, "the access key is unknown or its secret is wrong")
}

func unknownRoute(_ http.ResponseWriter, r *http.Request, _ *auth.Key) error {
	return wire.Errorf(wire.UnknownRoute, "there is no route %.300q; /v1/openapi.yaml lists them", r.URL.EscapedPath())
}

func wrongMethod(allowed []string) func(http.ResponseWriter, *http.Request, *auth.Key) error {
	list := strings.Join(slices.Sorted(slices.Values(allowed)), ", ")
	return func(w http.ResponseWriter, r *http.Request, _ *auth.Key) error {
		w.Header().Set("Allow", list)
		return wire.Errorf(wire.MethodNotAllowed, "this route takes %s, not %.20s", list, r.Method)
	}
}

func (*front) describe(c *call) error {
	c.w.Header().Set("Content-Type", "application/yaml")
	_, _ = c.w.Write(description) // only a caller who has left can fail it
	return nil
}
