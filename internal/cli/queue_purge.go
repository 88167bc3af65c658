package cli

import (
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

func (c collection) purgeCommand() *cobra.Command {
	cmd := c.namedCommand("purge", "Remove every message of a "+c.noun+", or those that a filter finds", "--forget-keys", "--group acme --until 7d --dry-run")
	forgetKeys := cmd.Flags().Bool("forget-keys", false, "also forget the keys of recent sends, so that they can be sent again")
	selection := addSelectionFlags(cmd, byState)
	return remoteCommand(addYesFlag(addJSONFlag(cmd)), func(cmd *cobra.Command, r *remote, args []string) error {
		filter, err := selection.filter(r)
		if err != nil {
			return err
		}
		var purged wire.Purged
		call := apiclient.Call{Method: http.MethodPost, Path: c.path(args[0], "purge"), Out: &purged, Once: true}
		count := func() (wire.Matched, error) {
			return r.countMatches(cmd, call.Method, call.Path, wire.Selection{Filter: filter, DryRun: true})
		}
		switch {
		case filter != nil && *forgetKeys:
			return errors.New("--forget-keys forgets every key, so it takes no filter")
		case *selection.dryRun:
			return printDryRun(cmd, "purge", count)
		case filter != nil:
			call.In, call.Wait = wire.Selection{Filter: filter}, longestSearch
			err = confirmCounted(cmd, "Purging what matches from "+c.noun+" "+args[0], count, &call, filter)
		default: // a filter would make it go message by message
			call.Query = url.Values{"forget_keys": {strconv.FormatBool(*forgetKeys)}}
			err = r.confirmEmptying(cmd, "Purging", c, args[0])
		}
		if err == nil {
			err = r.call(cmd.Context(), call)
		}
		if err != nil {
			return err
		}
		return printResult(cmd, purged, "purged %s from %s %s", counted(purged.Purged, "message"), c.noun, args[0])
	})
}
