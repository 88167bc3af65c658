package cli

import (
	"strconv"

	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/server"
)

// addNSQFlags names each flag as nsqd does, behind "nsq-". `vowq nsqd` relies on that.
func addNSQFlags(flags *pflag.FlagSet, config *server.NSQConfig) {
	flags.StringVar(&config.TCP, "nsq-tcp", defaultAddress("4150"), "`address` for NSQ's TCP protocol: HOST:PORT, a Unix socket's path, or off")
	flags.StringVar(&config.HTTP, "nsq-http", defaultAddress("4151"), "`address` for NSQ's HTTP and lookup API, likewise")
	flags.StringVar(&config.HTTPS, "nsq-https", "", "`address` for the same over TLS")

	o, d := &config.Options, server.NSQDefaults()
	flags.StringArrayVar(&o.Lookupds, "nsq-lookupd-tcp-address", nil, "`address` of an nsqlookupd to register with; repeatable")
	flags.StringVar(&o.BroadcastAddress, "nsq-broadcast-address", "", "`host` that consumers are told to dial")
	flags.IntVar(&o.BroadcastTCPPort, "nsq-broadcast-tcp-port", 0, "TCP `port` that consumers are told, if not the real one")
	flags.IntVar(&o.BroadcastHTTPPort, "nsq-broadcast-http-port", 0, "HTTP `port` that tools are told, if not the real one")

	flags.IntVar(&o.MaxMsgSize, "nsq-max-msg-size", d.MaxMsgSize, "largest message, in `bytes`")
	flags.IntVar(&o.MaxBodySize, "nsq-max-body-size", d.MaxBodySize, "largest MPUB, in `bytes`")
	flags.DurationVar(&o.MsgTimeout, "nsq-msg-timeout", d.MsgTimeout, "visibility timeout of channels")
	flags.DurationVar(&o.MaxMsgTimeout, "nsq-max-msg-timeout", d.MaxMsgTimeout, "how long TOUCH can keep one delivery")
	flags.DurationVar(&o.MaxReqTimeout, "nsq-max-req-timeout", d.MaxReqTimeout, "longest delay of a REQ or DPUB")
	flags.IntVar(&o.EphemeralSize, "nsq-ephemeral-size", d.EphemeralSize, "`messages` that an #ephemeral topic or channel holds")

	flags.StringArrayVar(&o.AuthServers, "nsq-auth-http-address", nil, "`address` or URL of an auth server; repeatable")
	flags.StringVar(&o.AuthMethod, "nsq-auth-http-request-method", d.AuthMethod, "`method` for auth servers: get or post")
	flags.DurationVar(&o.ConnectTimeout, "nsq-http-client-connect-timeout", d.ConnectTimeout, "for auth servers and nsqlookupd")
	flags.DurationVar(&o.RequestTimeout, "nsq-http-client-request-timeout", d.RequestTimeout, "for auth servers and nsqlookupd")

	flags.Float64SliceVar(&o.LatencyPercentiles, "nsq-e2e-processing-latency-percentile", nil, "`percentiles` of the time from publish to FIN for /stats, as in 0.99,0.5")
	flags.DurationVar(&o.LatencyWindow, "nsq-e2e-processing-latency-window-time", d.LatencyWindow, "how far back those percentiles look")

	addNSQClientFlags(flags, o, &d)
	addNSQTLSFlags(flags, &config.TLS)
	addStatsdFlags(flags, &o.Statsd, &d.Statsd)
}

func addNSQClientFlags(flags *pflag.FlagSet, o, d *server.NSQOptions) {
	flags.IntVar(&o.MaxRdyCount, "nsq-max-rdy-count", d.MaxRdyCount, "highest RDY `count` of a connection")
	flags.IntVar(&o.MaxChannelConsumers, "nsq-max-channel-consumers", 0, "most `consumers` of a channel; 0 is no limit")
	flags.DurationVar(&o.MaxHeartbeatInterval, "nsq-max-heartbeat-interval", d.MaxHeartbeatInterval, "longest that a client may ask for")
	flags.IntVar(&o.MaxOutputBufferSize, "nsq-max-output-buffer-size", d.MaxOutputBufferSize, "most `bytes` that a client may ask for")
	flags.DurationVar(&o.MinOutputBufferTimeout, "nsq-min-output-buffer-timeout", d.MinOutputBufferTimeout, "shortest that a client may ask for")
	flags.DurationVar(&o.MaxOutputBufferTimeout, "nsq-max-output-buffer-timeout", d.MaxOutputBufferTimeout, "longest that a client may ask for")
	flags.IntVar(&o.MaxDeflateLevel, "nsq-max-deflate-level", d.MaxDeflateLevel, "highest deflate `level`, 1 to 9")
	addOnByDefault(flags, &o.NoSnappy, "nsq-snappy", "offer snappy compression")
	addOnByDefault(flags, &o.NoDeflate, "nsq-deflate", "offer deflate compression")
}

func addNSQTLSFlags(flags *pflag.FlagSet, c *server.NSQTLSConfig) {
	flags.StringVar(&c.Cert, "nsq-tls-cert", "", "certificate `file` for NSQ's ports")
	flags.StringVar(&c.Key, "nsq-tls-key", "", "`file` with that certificate's key")
	flags.StringVar(&c.RootCAFile, "nsq-tls-root-ca-file", "", "`file` with the authorities of client certificates and of auth servers")
	flags.StringVar(&c.ClientAuthPolicy, "nsq-tls-client-auth-policy", "", "`policy` for client certificates: require or require-verify")
	flags.StringVar(&c.MinVersion, "nsq-tls-min-version", "tls1.2", "oldest TLS `version`")
	flags.StringVar(&c.Required, "nsq-tls-required", "", "`mode` as in nsqd: true, false, or tcp-https to leave plain HTTP open")
	flags.Lookup("nsq-tls-required").NoOptDefVal = "true"
}

func addStatsdFlags(flags *pflag.FlagSet, o, d *server.NSQStatsdOptions) {
	flags.StringVar(&o.Address, "nsq-statsd-address", "", "UDP `address` to push nsqd's metrics to")
	flags.StringVar(&o.Prefix, "nsq-statsd-prefix", "nsq.%s", "`prefix` of statsd keys; %s is host_port")
	flags.DurationVar(&o.Interval, "nsq-statsd-interval", d.Interval, "time between pushes")
	flags.IntVar(&o.PacketSize, "nsq-statsd-udp-packet-size", d.PacketSize, "largest statsd packet, in `bytes`")
	flags.BoolVar(&o.ExcludeEphemeral, "nsq-statsd-exclude-ephemeral", false, "push nothing about #ephemeral topics and channels")
	addOnByDefault(flags, &o.NoMemStats, "nsq-statsd-mem-stats", "push memory figures too")
}

// addOnByDefault adds a switch for an option whose zero value means on.
func addOnByDefault(flags *pflag.FlagSet, off *bool, name, usage string) {
	flags.VarPF(invertedFlag{off}, name, "", usage).NoOptDefVal = "true"
}

type invertedFlag struct{ off *bool }

func (n invertedFlag) Type() string   { return "bool" }
func (n invertedFlag) String() string { return strconv.FormatBool(!*n.off) }

func (n invertedFlag) Set(text string) error {
	on, err := strconv.ParseBool(text)
	*n.off = !on
	return err
}
