package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// clusterCommand makes one call, whose answer is the cluster's status.
func clusterCommand(
	cmd *cobra.Command, call func(args []string) (apiclient.Call, error), show func(io.Writer, []string, wire.ClusterStatus) error,
) *cobra.Command {
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		var status wire.ClusterStatus
		c, err := call(args)
		if c.Out = &status; err == nil {
			err = r.call(cmd.Context(), c)
		}
		if err != nil {
			return err
		}
		if wantsJSON(cmd) {
			return wire.Encode(cmd.OutOrStdout(), status)
		}
		return show(cmd.OutOrStdout(), args, status)
	})
}

func newClusterStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "status", Short: "Show the leader and the members, as one node sees them",
		Example: "  vowq cluster status --url http://10.0.0.1:9324", Args: argumentsBetween(0, 0),
	}
	return clusterCommand(cmd, func([]string) (apiclient.Call, error) {
		return apiclient.Call{Method: http.MethodGet, Path: wire.Path(wire.Cluster)}, nil
	}, showCluster)
}

func showCluster(out io.Writer, _ []string, status wire.ClusterStatus) error {
	if status.Node == "" {
		return printLine(out, "this broker runs alone")
	}
	if len(status.Members) == 0 {
		return printLine(out, "node %s is not a member yet; its log says what it waits for", quoteIfUnsafe(status.Node))
	}
	readiness := map[bool]string{true: "ready", false: "not ready"}[status.Ready]
	leader := quoteIfUnsafe(cmp.Or(status.Leader, "nobody"))
	if err := printLine(out, "node %s is %s; %s leads in term %d; the data is in format %d\n",
		quoteIfUnsafe(status.Node), readiness, leader, status.Term, max(1, status.Format)); err != nil {
		return err
	}
	table := newTextTable(out)
	table.row("NAME", "ADDRESS", "ROLE", "REACHABLE", "LAG", "FORMAT", "VERSION")
	for _, m := range status.Members {
		format := "-"
		if m.Format != 0 {
			format = strconv.Itoa(m.Format)
		}
		table.row(m.Name, m.Address, m.Role, map[bool]string{true: "yes", false: "no"}[m.Reachable], m.Lag, format, cmp.Or(m.Version, "-"))
	}
	return table.Flush()
}

func newClusterAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME HOST:PORT", Short: "Let a new node in; it votes once it has been started and has caught up",
		Example: "  vowq cluster add d 10.0.0.4:9325", Args: argumentsBetween(1, 2),
	}
	peerOf := func(args []string) (name, address string, found bool) {
		return strings.Cut(strings.Join(args, "="), "=")
	}
	return clusterCommand(cmd, func(args []string) (apiclient.Call, error) {
		name, address, found := peerOf(args)
		if !found {
			return apiclient.Call{}, errors.New("a new node needs its peer address; usage: " + cmd.UseLine())
		}
		return apiclient.Call{Method: http.MethodPut, Path: memberPath(name), In: wire.MemberAddress{Address: address}}, nil
	}, func(out io.Writer, args []string, status wire.ClusterStatus) error {
		name, address, _ := peerOf(args)
		peers := ""
		for _, m := range status.Members {
			if m.Name != name {
				peers += m.Name + "=" + m.Address + ","
			} else if m.Role != "expected" {
				return printLine(out, "node %s is a member already, and its address is now %s", name, address)
			}
		}
		return printLine(out, "added node %s; start it with an empty directory:\n  vowq serve --node %[1]s --peers %s --peer-secret-file FILE",
			name, quoteIfUnsafe(peers+name+"="+address))
	})
}

func newClusterRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "remove NAME", Short: "Take a node out for good",
		Example: "  vowq cluster remove d", Args: argumentsBetween(1, 1),
	}
	return clusterCommand(cmd, func(args []string) (apiclient.Call, error) {
		return apiclient.Call{Method: http.MethodDelete, Path: memberPath(args[0])}, nil
	}, func(out io.Writer, args []string, _ wire.ClusterStatus) error {
		return printLine(out, "removed node %s", args[0])
	})
}

func newClusterTransferCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "transfer [NAME]", Short: "Hand the leadership to the named node, or to any other",
		Example: "  vowq cluster transfer b", Args: argumentsBetween(0, 1),
	}
	return clusterCommand(cmd, func(args []string) (apiclient.Call, error) {
		to := cmp.Or(args...)
		return apiclient.Call{Method: http.MethodPost, Path: wire.Path(wire.Cluster, "transfer"), In: wire.Transfer{To: to}, Once: to == ""}, nil
	}, func(out io.Writer, _ []string, status wire.ClusterStatus) error {
		return printLine(out, "node %s leads", quoteIfUnsafe(status.Leader))
	})
}

func memberPath(name string) string { return wire.Path(wire.Cluster, "members", name) }

func printLine(out io.Writer, format string, args ...any) error {
	_, err := fmt.Fprintf(out, format+"\n", args...)
	return err
}
