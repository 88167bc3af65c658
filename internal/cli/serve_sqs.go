package cli

import (
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/server"
)

func addSQSFlags(flags *pflag.FlagSet, config *server.SQSConfig) {
	checked := func(field *string) func(string) error {
		return func(value string) error {
			*field = value
			return config.Check()
		}
	}
	flags.Func("aws-account", "account `id` in queue URLs and ARNs (default 000000000000)", checked(&config.Account))
	flags.Func("aws-region", "`region` in the ARNs that callers get (default: the one that each signs for, or us-east-1)", checked(&config.Region))
	flags.BoolVar(&config.LiftLimits, "aws-lift-limits", false, "for test suites: allow SQS delays over 15 minutes, and drop its 60 s waits")
}
