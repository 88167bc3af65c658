package cli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// cancelCommand's example starts with call.
func (c collection) cancelCommand(call string) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "cancel " + strings.ToUpper(c.noun) + " ID",
		Short:             "Remove a message by its id, in whatever state",
		Example:           "  " + call + " 5f3a9c01d27b4e66",
		Args:              argumentsBetween(2, 2),
		ValidArgsFunction: completeNames(c),
	}
	sequence := addSequenceFlag(cmd)
	return remoteCommand(cmd, func(cmd *cobra.Command, r *remote, args []string) error {
		call := apiclient.Call{Method: http.MethodDelete, Path: c.path(args[0], "messages", args[1]), Query: sequence(), Once: true}
		if err := r.call(cmd.Context(), call); err != nil {
			return withSequenceAdvice(err)
		}
		return printResult(cmd, nil, "cancelled message %s", args[1])
	})
}

// addSequenceFlag returns a function that gives the query for --sequence.
func addSequenceFlag(cmd *cobra.Command) func() url.Values {
	sequence := cmd.Flags().Uint64("sequence", 0, "which copy, if there are several of the id: the `number` that peek shows")
	return func() url.Values {
		if !cmd.Flags().Changed("sequence") {
			return nil
		}
		return url.Values{"sequence": {strconv.FormatUint(*sequence, 10)}}
	}
}

// withSequenceAdvice names the flag if the broker asks which copy is meant.
func withSequenceAdvice(err error) error {
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Code == wire.Conflict && strings.Contains(refusal.Message, "sequence") {
		return fmt.Errorf("%w; give it as --sequence", err)
	}
	return err
}
