package cli

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/wire"
	"github.com/vowq/vowq/outbox"
)

func newRelayCommand() *cobra.Command {
	cmd := addJSONFlag(&cobra.Command{
		Use:   "relay --database URL",
		Short: "Send the rows of an outbox table, so that an INSERT in your transaction is a send",
		Long: `Send the rows of an outbox table to the broker, and remove each after the OK.

It creates the table if that is missing, and runs until SIGINT or SIGTERM, through
any outage of the broker or the database. Any number may run on one table.
A program in any language then sends inside its own transaction:

  INSERT INTO outbox (destination, options, body)
  VALUES ('queue/emails', '{"key": "acme/confirmation-1042"}', '1042')

The database is one of these. Other users of the machine can read a command's
arguments, so put a URL with a password into $VOWQ_DATABASE.

  postgres://USER:PASSWORD@HOST:5432/DATABASE
  mysql://USER:PASSWORD@HOST:3306/DATABASE     (MariaDB too)
  sqlite:PATH`,
		Args: argumentsBetween(0, 0),
	})
	flags := cmd.Flags()
	database := flags.String("database", "", "the database's `URL` (default $VOWQ_DATABASE)")
	name := flags.String("table", "outbox", "the table's `NAME`, or SCHEMA.NAME")
	poll := wire.Duration(100 * time.Millisecond)
	flags.Var(&poll, "poll", "pause between looks at the table")
	once := flags.Bool("once", false, "send the rows that wait now and end, with an error if any stays")
	backlog := flags.Bool("backlog", false, "send nothing; show how many rows wait, for how long and why")
	schema := flags.Bool("print-schema", false, "change nothing; print the SQL that makes the table")
	migration := flags.Bool("print-migration", false, "change nothing; print the SQL that updates a table without the column lane")
	cmd.MarkFlagsMutuallyExclusive("once", "backlog", "print-schema", "print-migration")

	return remoteCommand(cmd, func(cmd *cobra.Command, r *remote, _ []string) error {
		if poll <= 0 {
			return fmt.Errorf("--poll is longer than zero, not %s", poll)
		}
		db, dialect, err := openDatabase(cmp.Or(*database, os.Getenv("VOWQ_DATABASE")))
		if err != nil {
			return err
		}
		defer db.Close()
		table, err := outbox.New(db, dialect, *name)
		switch {
		case err != nil:
			return err
		case *schema:
			_, err = fmt.Fprint(cmd.OutOrStdout(), table.Schema())
			return err
		case *migration:
			_, err = fmt.Fprint(cmd.OutOrStdout(), table.Migration())
			return err
		}
		ctx := cmd.Context()
		if err := db.PingContext(ctx); err != nil {
			// Not wrapped: a refused connection would get the advice that is meant for the broker's.
			return errors.New("cannot open the database: " + err.Error())
		}
		if *backlog {
			return printBacklog(cmd, table)
		}
		if err := table.Create(ctx); err != nil {
			return err
		}
		client, err := vowq.NewClient(vowq.Config{URL: r.url, Key: r.key})
		if err != nil {
			return err
		}
		defer client.Close()
		if *once {
			return table.Flush(ctx, client)
		}
		logger := slog.New(slog.NewTextHandler(os.Stderr, nil))
		logger.Info("relaying", "table", *name)
		return table.Relay(ctx, client, outbox.RelayOptions{Poll: time.Duration(poll), Logger: logger})
	})
}

func printBacklog(cmd *cobra.Command, table *outbox.Table) error {
	b, err := table.Backlog(cmd.Context())
	if err != nil {
		return err
	}
	lines := []string{fmt.Sprintf("%d waiting, the oldest for %s; %d refused", b.Waiting, wholeSeconds(b.OldestAge), b.Refused)}
	for _, reason := range b.Reasons {
		lines = append(lines, quoteIfUnsafe(reason))
	}
	return printResult(cmd, struct {
		Waiting   int           `json:"waiting"`
		Refused   int           `json:"refused"`
		OldestAge wire.Duration `json:"oldest_age"`
		Reasons   []string      `json:"reasons"`
	}{b.Waiting, b.Refused, wire.Duration(b.OldestAge), append([]string{}, b.Reasons...)}, "%s", strings.Join(lines, "\n"))
}
