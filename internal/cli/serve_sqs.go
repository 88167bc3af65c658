package cli

import (
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/server"
)

func addSQSFlags(flags *pflag.FlagSet, config *server.SQSConfig) {
	flags.Var(checkedText{&config.Account, config}, "aws-account", "account `id` in queue URLs and ARNs (default 000000000000)")
	flags.Var(checkedText{&config.Region, config}, "aws-region", "`region` in the ARNs that callers get (default: the one that each signs for, or us-east-1)")
	flags.BoolVar(&config.LiftLimits, "aws-lift-limits", false, "for test suites: allow SQS delays over 15 minutes, and drop its 60 s waits")
}

// checkedText can show its value, as a reload needs, which one of pflag's Func cannot.
type checkedText struct {
	field *string
	of    *server.SQSConfig
}

func (c checkedText) Type() string   { return "string" }
func (c checkedText) String() string { return *c.field }

func (c checkedText) Set(value string) error {
	*c.field = value
	return c.of.Check()
}
