package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/vowq/vowq/internal/wire"
)

// sendCommand's examples start with call.
func (c collection) sendCommand(call string) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "send " + strings.ToUpper(c.noun) + " [BODY]",
		Short: "Send a message, or one for each line of standard input",
		Long: "Send BODY or a file as one message, and print its id once it is on disk.\n" +
			"With neither, send each line of standard input, without its LF or CRLF. Blank lines are passed over.",
		Example: strings.ReplaceAll(`  SEND '{"order": 1042}' --idempotency-key order-1042
  SEND --file invoice.pdf --attribute type=pdf --delay 10m
  SEND --file doc.json --group acme --unique doc-7 --if-pending replace --delay 30s --max-wait 5m
  SEND < orders.jsonl`, "SEND", call),
		Args:              argumentsBetween(1, 2),
		ValidArgsFunction: completeNames(c),
	}
	flags := cmd.Flags()
	file := flags.StringP("file", "f", "", "send this `file` whole, as one message; - is standard input")
	fields := addMessageFlags(flags)
	return remoteCommand(addJSONFlag(cmd), func(cmd *cobra.Command, r *remote, args []string) error {
		template, err := fields.template()
		if err != nil {
			return err
		}
		sender := batchSender{remote: r, path: c.path(args[0], "batch")}
		if wantsJSON(cmd) {
			sender.echo = cmd.OutOrStdout()
		}
		if len(args) == 2 {
			if flags.Changed("file") {
				return errors.New("give a body or --file, not both")
			}
			if args[1] == "-" { // or the input would be dropped, with an OK for the dash
				return errors.New("to send standard input, give no body for a message a line, or --file - for one message")
			}
			return sendOne(cmd, &sender, template, []byte(args[1]))
		}
		info, err := r.info(cmd.Context(), c, args[0])
		if err != nil {
			return err
		}
		if !flags.Changed("file") {
			return sendEachLine(cmd, &sender, template, &info)
		}
		body, err := readBody(cmd, *file, info.Settings.MaxMessageSize)
		if err != nil {
			return err
		}
		return sendOne(cmd, &sender, template, body)
	})
}

func readBody(cmd *cobra.Command, path string, limit int) ([]byte, error) {
	in := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		in = file
	}
	var body []byte
	read := make(chan error, 1)
	go func() {
		var err error
		body, err = io.ReadAll(io.LimitReader(in, int64(limit)+1))
		read <- err
	}()
	select {
	case err := <-read:
		if err == nil && len(body) > limit {
			err = fmt.Errorf("%s is over the limit of %d bytes for a message", path, limit)
		}
		return body, err
	case <-cmd.Context().Done():
		return nil, errInterrupted
	}
}

func sendOne(cmd *cobra.Command, sender *batchSender, m wire.Message, body []byte) error {
	m.SetBody(body)
	sent, err := sender.send(cmd.Context(), []wire.Message{m})
	if err != nil || wantsJSON(cmd) {
		return err
	}
	switch { // on standard error, so that a script gets the id alone
	case sender.repeats > 0:
		cmd.PrintErrln("the key is in use, so nothing new was stored; this is the first message's id")
	case sender.kept > 0:
		cmd.PrintErrln("kept: the unique value is pending, so nothing new was stored; this is the pending message's id")
	case sender.replaced > 0:
		cmd.PrintErrln("replaced: this message took the place of a pending one")
	case m.Unique != "" && !sent[0].Repeat: // the answer to a retry does not tell what the first attempt did
		cmd.PrintErrln(sent[0].Outcome)
	}
	return printResult(cmd, nil, "%s", sent[0].ID)
}

func sendEachLine(cmd *cobra.Command, sender *batchSender, template wire.Message, to *wire.Info) error {
	total := -1
	if term.IsTerminal(int(os.Stdin.Fd())) {
		cmd.PrintErrln("each line that you type is a message; end with Ctrl-D")
		total = 0 // a bar would draw over the typing
	}
	sender.bar = newMessageProgress("sending", total)
	lines := splitLines(cmd.InOrStdin(), to.Settings.MaxMessageSize, func(number int, line []byte) (*wire.Message, error) {
		m := template
		m.Key += ":" + strconv.Itoa(number)
		m.SetBody(line)
		return &m, checkSize(len(line), m.Attributes, to)
	})
	err := sender.sendBatches(cmd.Context(), lines)
	switch {
	case err != nil || wantsJSON(cmd):
		return err
	case sender.repeats > 0:
		return printResult(cmd, nil, "sent %s, and left out %d whose key is in use", sender.summary(), sender.repeats)
	}
	return printResult(cmd, nil, "sent %s", sender.summary())
}
