package cli

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// adminCommands are those that queues and topics share.
func (c collection) adminCommands() []*cobra.Command {
	return []*cobra.Command{
		c.createCommand(), c.listCommand(), c.showCommand(), c.setCommand(), c.purgeCommand(), c.dropCommand(),
		c.pauseOrResumeCommand("pause", "Stop a "+c.noun+"'s deliveries; sends go on"),
		c.pauseOrResumeCommand("resume", "Let a paused "+c.noun+" deliver again"),
	}
}

// namedCommand is a subcommand that takes one name. Each example is its flags.
func (c collection) namedCommand(verb, short string, examples ...string) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " NAME", Short: short, Args: argumentsBetween(1, 1), ValidArgsFunction: completeNames(c)}
	name := map[collection]string{queues: "emails", topics: "orders"}[c]
	cmd.Example = fmt.Sprintf("  vowq %s %s %s", c.noun, verb, name)
	for _, flags := range examples {
		cmd.Example += fmt.Sprintf("\n  vowq %s %s %s %s", c.noun, verb, name, flags)
	}
	return cmd
}

func (c collection) createCommand() *cobra.Command {
	examples := map[collection][]string{
		queues: {"--visibility 30s --rate 100 --max-in-flight 70", "--backoff 1s --max-attempts 10 --dead-letter emails-dead"},
		topics: {"--key-window 1h"},
	}
	cmd := c.namedCommand("create", "Create a "+c.noun+", unless it exists with these settings", examples[c]...)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	settings := addSettingFlags(cmd, c, true)
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		change, err := settings.toChange()
		if err != nil {
			return err
		}
		var info wire.Info
		reply, err := r.Do(cmd.Context(), apiclient.Call{Method: http.MethodPut, Path: c.path(args[0]), In: change, Out: &info})
		if err != nil {
			return err
		}
		if reply.Status != http.StatusCreated {
			return printResult(cmd, info, "%s %s exists already", c.noun, info.Name)
		}
		return printResult(cmd, info, "created %s %s", c.noun, info.Name)
	})
}

func (c collection) setCommand() *cobra.Command {
	cmd := c.namedCommand("set", "Change a "+c.noun+"'s settings; 0 lifts a limit")
	cmd.Example += " --retention 7d --max-messages 0 --tag team=shop"
	settings := addSettingFlags(cmd, c, false)
	return remoteCommand(addYesFlag(addJSONFlag(cmd)), func(cmd *cobra.Command, r *remote, args []string) error {
		change, err := settings.toChange()
		if err != nil {
			return err
		}
		if reflect.ValueOf(*change).IsZero() {
			return errors.New("give a setting to change; --help lists them")
		}
		if err := r.confirmChange(cmd, c, args[0], change); err != nil {
			return err
		}
		var info wire.Info
		if err := r.call(cmd.Context(), apiclient.Call{Method: http.MethodPatch, Path: c.path(args[0]), In: change, Out: &info}); err != nil {
			return err
		}
		return printResult(cmd, info, "changed %s %s", c.noun, info.Name)
	})
}

func (c collection) pauseOrResumeCommand(verb, short string) *cobra.Command {
	return remoteCommand(addJSONFlag(c.namedCommand(verb, short)), func(cmd *cobra.Command, r *remote, args []string) error {
		var info wire.Info
		if err := r.call(cmd.Context(), apiclient.Call{Method: http.MethodPost, Path: c.path(args[0], verb), Out: &info}); err != nil {
			return err
		}
		return printResult(cmd, info, "%sd %s %s", verb, c.noun, info.Name)
	})
}

func (c collection) dropCommand() *cobra.Command {
	cmd := c.namedCommand("delete", "Delete a "+c.noun+" with its messages")
	return remoteCommand(addYesFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		if err := r.confirmDeleting(cmd, c, args[0]); err != nil {
			return err
		}
		if err := r.call(cmd.Context(), apiclient.Call{Method: http.MethodDelete, Path: c.path(args[0]), Once: true}); err != nil {
			return err
		}
		return printResult(cmd, nil, "deleted %s %s", c.noun, args[0])
	})
}
