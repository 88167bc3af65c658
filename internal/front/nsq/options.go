package nsq

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/budget"
	"github.com/vowq/vowq/internal/nsqmap"
	"github.com/vowq/vowq/internal/queue"
)

// Options carry nsqd's settings under nsqd's names. A zero field takes its
// value from [Defaults].
type Options struct {
	Logger *slog.Logger
	// LogLevel is the one that Logger obeys. Without it, /config has no log_level.
	LogLevel *slog.LevelVar
	Guard    *auth.Guard
	// Budget, if set, caps the large bodies that wait on slow TCP peers.
	Budget *budget.Budget

	// Where the listeners are bound; zero if closed, or on a Unix socket.
	TCPAddress, HTTPAddress, HTTPSAddress netip.AddrPort
	// What clients are told to dial, if that differs.
	BroadcastAddress                    string
	BroadcastTCPPort, BroadcastHTTPPort int
	// Lookupds are the TCP addresses of nsqlookupd servers to register with.
	Lookupds []string

	MaxMsgSize, MaxBodySize                  int
	MsgTimeout, MaxMsgTimeout, MaxReqTimeout time.Duration
	// EphemeralSize is how many messages an #ephemeral topic or channel holds.
	EphemeralSize int

	MaxRdyCount            int
	MaxChannelConsumers    int // zero is no limit
	MaxHeartbeatInterval   time.Duration
	MaxOutputBufferSize    int
	MinOutputBufferTimeout time.Duration
	MaxOutputBufferTimeout time.Duration

	NoSnappy, NoDeflate bool
	MaxDeflateLevel     int

	// TLS is what a connection can upgrade to; nil offers no upgrade.
	TLS *tls.Config
	// RequireTLS refuses TCP commands before the upgrade, and RequireHTTPS
	// refuses plain HTTP.
	RequireTLS, RequireHTTPS bool

	// AuthServers answer AUTH, each as HOST:PORT or a whole URL.
	AuthServers []string
	AuthMethod  string // "get" or "post"
	// These two bound calls to auth servers and to nsqlookupd's HTTP port.
	ConnectTimeout, RequestTimeout time.Duration
	// AuthTLS is asked at each connection to an auth server that speaks HTTPS. If it is
	// nil or returns nil, the system's authorities are trusted.
	AuthTLS func() *tls.Config

	// LatencyPercentiles, each above 0 and at most 1, are those of the time from
	// a publish to its FIN that /stats gives. With none, nothing is measured.
	LatencyPercentiles []float64
	LatencyWindow      time.Duration

	Statsd StatsdOptions
}

// StatsdOptions say where and how to push nsqd's statsd metrics.
type StatsdOptions struct {
	Address          string // UDP; empty pushes nothing
	Prefix           string // %s stands for host_port
	Interval         time.Duration
	PacketSize       int
	NoMemStats       bool
	ExcludeEphemeral bool
}

// Defaults are those of nsqd.
func Defaults() Options { return Options{}.withDefaults() }

func (o Options) withDefaults() Options {
	nsqd := nsqmap.Defaults()
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.MaxMsgSize = cmp.Or(o.MaxMsgSize, nsqd.MaxMsgSize)
	o.MaxBodySize = cmp.Or(o.MaxBodySize, 5<<20)
	o.MsgTimeout = cmp.Or(o.MsgTimeout, nsqd.MsgTimeout)
	o.MaxMsgTimeout = cmp.Or(o.MaxMsgTimeout, 15*time.Minute)
	o.MaxReqTimeout = cmp.Or(o.MaxReqTimeout, time.Hour)
	o.EphemeralSize = cmp.Or(o.EphemeralSize, nsqd.EphemeralSize)
	o.MaxRdyCount = cmp.Or(o.MaxRdyCount, 2500)
	o.MaxHeartbeatInterval = cmp.Or(o.MaxHeartbeatInterval, time.Minute)
	o.MaxOutputBufferSize = cmp.Or(o.MaxOutputBufferSize, 64<<10)
	o.MinOutputBufferTimeout = cmp.Or(o.MinOutputBufferTimeout, 25*time.Millisecond)
	o.MaxOutputBufferTimeout = cmp.Or(o.MaxOutputBufferTimeout, 30*time.Second)
	o.MaxDeflateLevel = cmp.Or(o.MaxDeflateLevel, defaultDeflateLevel)
	o.AuthMethod = cmp.Or(o.AuthMethod, "get")
	o.ConnectTimeout = cmp.Or(o.ConnectTimeout, 2*time.Second)
	o.RequestTimeout = cmp.Or(o.RequestTimeout, 5*time.Second)
	o.LatencyWindow = cmp.Or(o.LatencyWindow, 10*time.Minute)
	o.Statsd.Interval = cmp.Or(o.Statsd.Interval, time.Minute)
	o.Statsd.PacketSize = cmp.Or(o.Statsd.PacketSize, 508)
	return o
}

// Check refuses options that have no meaning, naming each by its flag.
func (o Options) Check() error {
	o = o.withDefaults()
	switch {
	case o.AuthMethod != "get" && o.AuthMethod != "post":
		return fmt.Errorf("--nsq-auth-http-request-method is get or post, not %q", o.AuthMethod)
	case o.TLS == nil && (o.RequireTLS || o.RequireHTTPS):
		return errors.New("--nsq-tls-required and --nsq-tls-client-auth-policy need --nsq-tls-cert and --nsq-tls-key")
	case o.MaxDeflateLevel < 1 || o.MaxDeflateLevel >= len(deflaters):
		return fmt.Errorf("--nsq-max-deflate-level is 1 to %d, not %d", len(deflaters)-1, o.MaxDeflateLevel)
	case slices.ContainsFunc(o.LatencyPercentiles, func(p float64) bool { return !(p > 0 && p <= 1) }):
		return fmt.Errorf("--nsq-e2e-processing-latency-percentile is above 0 and at most 1, not %v", o.LatencyPercentiles)
	}
	if err := checkLookupds(o.Lookupds); err != nil {
		return fmt.Errorf("--nsq-lookupd-tcp-address is HOST:PORT: %w", err)
	}
	_, err := o.fit()
	return err
}

// A cut is an option that was moved to a limit of ours.
type cut struct {
	name         string
	given, limit any
}

// fit brings sizes and times within our limits. nsqd has none, so passing one
// must not keep the broker from starting. Only a negative value is an error.
func (o *Options) fit() (cuts []cut, err error) {
	const maxPort, maxCount, maxDatagram = 1<<16 - 1, 1 << 30, 65507
	err = cmp.Or(
		fitRange(&cuts, "max-msg-size", &o.MaxMsgSize, 1, queue.MaxMessageSize),
		fitRange(&cuts, "max-body-size", &o.MaxBodySize, 1, queue.MaxSendSize),
		fitRange(&cuts, "msg-timeout", &o.MsgTimeout, time.Millisecond, queue.MaxDelay),
		fitRange(&cuts, "max-msg-timeout", &o.MaxMsgTimeout, time.Millisecond, queue.MaxDelay),
		fitRange(&cuts, "max-req-timeout", &o.MaxReqTimeout, time.Millisecond, queue.MaxDelay),
		fitRange(&cuts, "ephemeral-size", &o.EphemeralSize, 1, maxCount),
		fitRange(&cuts, "max-rdy-count", &o.MaxRdyCount, 1, maxCount),
		fitRange(&cuts, "max-channel-consumers", &o.MaxChannelConsumers, 0, maxCount),
		fitRange(&cuts, "max-heartbeat-interval", &o.MaxHeartbeatInterval, time.Millisecond, queue.MaxDelay),
		fitRange(&cuts, "broadcast-tcp-port", &o.BroadcastTCPPort, 0, maxPort),
		fitRange(&cuts, "broadcast-http-port", &o.BroadcastHTTPPort, 0, maxPort),
		fitRange(&cuts, "http-client-connect-timeout", &o.ConnectTimeout, time.Millisecond, time.Hour),
		fitRange(&cuts, "http-client-request-timeout", &o.RequestTimeout, time.Millisecond, time.Hour),
		fitRange(&cuts, "e2e-processing-latency-window-time", &o.LatencyWindow, time.Millisecond, queue.MaxDelay),
		fitRange(&cuts, "statsd-interval", &o.Statsd.Interval, time.Millisecond, queue.MaxDelay),
		fitRange(&cuts, "statsd-udp-packet-size", &o.Statsd.PacketSize, 1, maxDatagram),
	)
	return cuts, err
}

func fitRange[T int | time.Duration](cuts *[]cut, name string, value *T, least, most T) error {
	if *value < 0 {
		return fmt.Errorf("--nsq-%s is %v to %v, not %v", name, least, most, *value)
	}
	if limit := min(max(*value, least), most); limit != *value {
		*cuts, *value = append(*cuts, cut{name, *value, limit}), limit
	}
	return nil
}

// forQueues returns the options that become settings of topics and queues.
func (o *Options) forQueues() nsqmap.Options {
	return nsqmap.Options{MaxMsgSize: o.MaxMsgSize, MsgTimeout: min(o.MsgTimeout, queue.MaxHold), EphemeralSize: o.EphemeralSize}
}

// holdLimit lets a default timeout that is above the maximum stand, as nsqd does.
func (o *Options) holdLimit() time.Duration { return max(o.MaxMsgTimeout, o.MsgTimeout) }

func (o *Options) needsAuth() bool { return o.Guard.Anonymous() == nil || len(o.AuthServers) > 0 }
