package cli

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/wire"
)

func init() { register(newTopicCommand) }

func newTopicCommand() *cobra.Command {
	group := commandGroup("topic", "Manage topics, which copy each message to their queues", topics.adminCommands()...)
	group.AddCommand(
		newSubscriptionCommand("subscribe", http.MethodPut, "Have a topic copy its messages to a queue", "queue %s subscribes to topic %s"),
		newSubscriptionCommand("unsubscribe", http.MethodDelete, "End a queue's subscription", "queue %s does not subscribe to topic %s"),
		topics.sendCommand("vowq topic send orders"),
		topics.peekCommand("vowq topic peek orders"),
		topics.cancelCommand("vowq topic cancel orders"),
	)
	return group
}

func newSubscriptionCommand(verb, method, short, result string) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " TOPIC QUEUE", Short: short, Example: "  vowq topic " + verb + " orders emails",
		Args: argumentsBetween(2, 2), ValidArgsFunction: completeNames(topics, queues),
	}
	return remoteCommand(cmd, func(cmd *cobra.Command, r *remote, args []string) error {
		if err := r.call(cmd.Context(), wire.Call{Method: method, Path: topics.path(args[0], "subscriptions", args[1])}); err != nil {
			return err
		}
		return printResult(cmd, nil, result, args[1], args[0])
	})
}
