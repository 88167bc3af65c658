package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
)

func newSubscribeCommand() *cobra.Command {
	return newSubscriptionCommand("subscribe", http.MethodPut, "Have a topic copy its messages to a queue", "queue %s subscribes to topic %s")
}

func newUnsubscribeCommand() *cobra.Command {
	return addYesFlag(newSubscriptionCommand("unsubscribe", http.MethodDelete, "End a queue's subscription", "queue %s does not subscribe to topic %s"))
}

func newSubscriptionCommand(verb, method, short, result string) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " TOPIC QUEUE", Short: short, Example: "  vowq topic " + verb + " orders emails",
		Args: argumentsBetween(2, 2), ValidArgsFunction: completeNames(topics, queues),
	}
	return remoteCommand(cmd, func(cmd *cobra.Command, r *remote, args []string) error {
		if method == http.MethodDelete {
			if err := r.confirmUnsubscribing(cmd, args[0], args[1]); err != nil {
				return err
			}
		}
		if err := r.call(cmd.Context(), apiclient.Call{Method: method, Path: topics.path(args[0], "subscriptions", args[1])}); err != nil {
			return err
		}
		return printResult(cmd, nil, result, args[1], args[0])
	})
}
