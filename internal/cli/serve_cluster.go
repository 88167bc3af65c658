package cli

import (
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/server"
)

func addClusterFlags(*pflag.FlagSet, *server.ClusterConfig) {}
