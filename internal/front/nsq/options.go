package nsq

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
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

	// Where the listeners are bound; zero if closed.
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
	o.Statsd.Interval = cmp.Or(o.Statsd.Interval, time.Minute)
	o.Statsd.PacketSize = cmp.Or(o.Statsd.PacketSize, 508)
	return o
}

// Check refuses options that are out of range, naming each as nsqd's flag does.
func (o Options) Check() error {
	const maxPort, maxCount = 1<<16 - 1, 1 << 30
	o = o.withDefaults()
	switch {
	case o.AuthMethod != "get" && o.AuthMethod != "post":
		return fmt.Errorf("NSQ's auth-http-request-method is get or post, not %q", o.AuthMethod)
	case o.TLS == nil && (o.RequireTLS || o.RequireHTTPS):
		return errors.New("NSQ's tls-required needs a certificate and its key")
	}
	return cmp.Or(
		checkRange("max-msg-size", o.MaxMsgSize, 1, queue.MaxMessageSize),
		checkRange("max-body-size", o.MaxBodySize, 1, queue.MaxMessageSize),
		checkRange("msg-timeout", o.MsgTimeout, time.Millisecond, queue.MaxHold),
		checkRange("max-msg-timeout", o.MaxMsgTimeout, time.Millisecond, queue.MaxHold),
		checkRange("max-req-timeout", o.MaxReqTimeout, time.Millisecond, queue.MaxDelay),
		checkRange("ephemeral size", o.EphemeralSize, 1, maxCount),
		checkRange("max-rdy-count", o.MaxRdyCount, 1, maxCount),
		checkRange("max-channel-consumers", o.MaxChannelConsumers, 0, maxCount),
		checkRange("max-heartbeat-interval", o.MaxHeartbeatInterval, time.Second, queue.MaxHold),
		checkRange("max-deflate-level", o.MaxDeflateLevel, 1, len(deflaters)-1),
		checkRange("broadcast-tcp-port", o.BroadcastTCPPort, 0, maxPort),
		checkRange("broadcast-http-port", o.BroadcastHTTPPort, 0, maxPort),
		checkRange("http-client-connect-timeout", o.ConnectTimeout, time.Millisecond, time.Hour),
		checkRange("http-client-request-timeout", o.RequestTimeout, time.Millisecond, time.Hour),
		checkRange("statsd-interval", o.Statsd.Interval, time.Millisecond, queue.MaxHold),
		checkRange("statsd-udp-packet-size", o.Statsd.PacketSize, 1, maxPort),
		checkLookupds(o.Lookupds),
	)
}

func checkRange[T int | time.Duration](name string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("NSQ's %s is %v to %v, not %v", name, least, most, value)
	}
	return nil
}

// forQueues returns the options that become settings of topics and queues.
func (o *Options) forQueues() nsqmap.Options {
	return nsqmap.Options{MaxMsgSize: o.MaxMsgSize, MsgTimeout: o.MsgTimeout, EphemeralSize: o.EphemeralSize}
}

// holdLimit lets a default timeout that is above the maximum stand, as nsqd does.
func (o *Options) holdLimit() time.Duration { return max(o.MaxMsgTimeout, o.MsgTimeout) }

func (o *Options) needsAuth() bool { return o.Guard.Anonymous() == nil || len(o.AuthServers) > 0 }
