package cli

import (
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/server"
)

func addSQSFlags(*pflag.FlagSet, *server.SQSConfig) {}
