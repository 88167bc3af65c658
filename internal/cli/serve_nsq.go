package cli

import (
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/server"
)

func addNSQFlags(flags *pflag.FlagSet, config *server.NSQConfig) {
	flags.StringVar(&config.TCP, "nsq-tcp", "127.0.0.1:4150", "`address` for NSQ's TCP protocol, or off")
	flags.StringVar(&config.HTTP, "nsq-http", "127.0.0.1:4151", "`address` for NSQ's HTTP and lookup API, or off")
}
