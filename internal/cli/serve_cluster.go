package cli

import (
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/server"
)

func addClusterFlags(flags *pflag.FlagSet, c *server.ClusterConfig) {
	flags.StringVar(&c.Node, "node", "", "this node's `name` in a cluster")
	flags.StringVar(&c.Peers, "peers", "", "the cluster's nodes, this one too, as `NAME=HOST:PORT,...`")
	flags.StringVar(&c.SecretFile, "peer-secret-file", "", "`file` with the secret that the cluster's nodes share")
	flags.StringVar(&c.Listen, "peer-listen", "", "`address` to bind for the other nodes, if not this node's in --peers")
}
