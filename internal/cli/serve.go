package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/server"
)

func newServeCommand() *cobra.Command { return serveCommand(new(serveOptions)) }

func serveCommand(options *serveOptions) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the broker",
		Long: `Run the broker.

Each flag can also be a variable or a key of the config file: --nsq-tcp is
VOWQ_NSQ_TCP, and nsq_tcp. A flag wins over a variable, and that over the file.
The variable of --key is VOWQ_ADMIN_KEY, because VOWQ_KEY is a client's.

To listen beyond loopback, it needs a key or --open.

SIGHUP reloads the keys, the certificates and what the config file declares.`,
		Example: `  vowq serve
  vowq serve --data /var/lib/vowq --http 0.0.0.0:9324 --key-file /etc/vowq/keys
  vowq serve --config /etc/vowq/vowq.toml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			signal.Ignore(syscall.SIGPIPE) // the broker outlives whoever reads its output
			hangups := make(chan os.Signal, 1)
			signal.Notify(hangups, syscall.SIGHUP)
			return serve(cmd, newReloader(options, cmd.Flags()), hangups)
		},
	}
	options.addFlags(cmd.Flags())
	return cmd
}

// serve runs the broker until the command's context ends or the log fails.
func serve(cmd *cobra.Command, options *reloader, hangups <-chan os.Signal) error {
	config, err := options.start(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	config.Version = version()
	running, stopped := context.WithCancel(cmd.Context())
	defer stopped()
	go fitCollector(running)
	s, err := server.Start(config)
	if err != nil {
		return err
	}
	printAddresses(cmd.OutOrStdout(), s, config.Data)
	go options.run(running, s, hangups) // a reload that waits for a file or a commit must not hold up a stop
	select {
	case <-running.Done():
	case <-s.Failed():
	}
	return s.Stop()
}

// printAddresses says where the broker listens, in one write so that a script that
// reads the last line has seen them all.
func printAddresses(out io.Writer, s *server.Server, data string) {
	link := browserURL(s.URL())
	text := fmt.Sprintf("vowq keeps its queues in %s\n  http      %s\n  console   %s/console/\n", data, s.URL(), link)
	tcp, http := s.NSQAddresses()
	if tcp != "" {
		text += "  nsq-tcp   " + tcp + "\n"
	}
	if http != "" {
		text += "  nsq-http  " + http + "\n"
	}
	_, _ = fmt.Fprintf(out, "%sTry: curl %s/v1/queues\n", text, link) // the broker serves without a reader too
}

// browserURL replaces "every address", which browsers refuse to open.
func browserURL(url string) string {
	return strings.NewReplacer("//[::]:", "//localhost:", "//0.0.0.0:", "//localhost:").Replace(url)
}
