package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/server"
)

func newConfigCheckCommand() *cobra.Command {
	options := new(serveOptions)
	cmd := &cobra.Command{
		Use:   "check FILE",
		Short: "Check a config file, and the keys and certificates that it names",
		Long: `Check a config file, and the keys and certificates that it names.

It exits with 0 if 'vowq serve --config FILE' would start on an empty directory,
and otherwise with 1. It binds no port and touches no data. If the broker also
gets flags or variables, give the same ones here.`,
		Example: `  vowq config check /etc/vowq/vowq.toml
  vowq config check vowq.toml --key-file keys`,
		Args: argumentsBetween(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "" || cmd.Flags().Changed("config") {
				return errors.New("name the file to check once, as in: vowq config check vowq.toml")
			}
			if err := cmd.Flags().Set("config", args[0]); err != nil {
				return err
			}
			config, err := newReloader(options, cmd.Flags()).start(cmd.ErrOrStderr())
			if err == nil {
				err = server.Check(config)
			}
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is valid.\n", args[0])
			}
			return err
		},
	}
	options.addFlags(cmd.Flags())
	cmd.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = true }) // `vowq serve --help` lists them
	return cmd
}
