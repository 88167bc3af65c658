package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/server"
)

func init() { register(newServeCommand) }

func newServeCommand() *cobra.Command {
	var config server.Config
	var keys []string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the broker",
		Long:  "Run the broker.\n\nEach flag can also be given as a variable: --nsq-tcp is VOWQ_NSQ_TCP.",
		Example: `  vowq serve
  vowq serve --data /var/lib/vowq --http 0.0.0.0:9324 --key admin:$SECRET`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flagsFromEnvironment(cmd.Flags()); err != nil {
				return err
			}
			for _, key := range keys {
				id, secret, found := strings.Cut(key, ":")
				if !found {
					return errors.New("--key takes ID:SECRET")
				}
				config.Keys = append(config.Keys, auth.Key{ID: id, Secret: secret, Grants: auth.Everything()})
			}
			return serve(cmd, config)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Data, "data", "./vowq-data", "`directory` that holds the queues")
	flags.StringVar(&config.HTTP, "http", "127.0.0.1:9324", "`address` for SQS, SNS and the native API")
	flags.StringArrayVar(&keys, "key", nil, "access key with every right, as `ID:SECRET`; repeatable")
	addSQSFlags(flags, &config.SQS)
	addNSQFlags(flags, &config.NSQ)
	addClusterFlags(flags, &config.Cluster)
	return cmd
}

// flagsFromEnvironment gives each flag that was not set its variable's value.
func flagsFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		name := "VOWQ_" + strings.ToUpper(strings.ReplaceAll(f.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !f.Changed {
			if problem := flags.Set(f.Name, value); problem != nil {
				err = cmp.Or(err, fmt.Errorf("%s: %w", name, problem))
			}
		}
	})
	return err
}

// serve runs the broker until the command's context ends or the log fails.
func serve(cmd *cobra.Command, config server.Config) error {
	config.Version = version()
	config.Logger = cmp.Or(config.Logger, slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil)))
	s, err := server.Start(config)
	if err != nil {
		return err
	}
	greet(cmd.OutOrStdout(), s, config.Data)
	select {
	case <-cmd.Context().Done():
	case <-s.Failed():
	}
	return s.Stop()
}

// greet says where the broker listens, in one write so that a script that
// reads the last line has seen them all.
func greet(out io.Writer, s *server.Server, data string) {
	text := fmt.Sprintf("vowq keeps its queues in %s\n  http      %s\n", data, s.URL())
	tcp, http := s.NSQAddresses()
	if tcp != "" {
		text += "  nsq-tcp   " + tcp + "\n"
	}
	if http != "" {
		text += "  nsq-http  " + http + "\n"
	}
	_, _ = fmt.Fprintf(out, "%sTry: curl %s/v1/queues\n", text, s.URL()) // the broker serves without a reader too
}
