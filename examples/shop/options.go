package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"
)

const (
	minSpeed, maxSpeed = 0.1, 100
	maxSends           = 1000
)

// Options are the command line, and what each process must know of the others.
type options struct {
	Speed float64
	JSON  bool
	Sends int // to the provider at once
	Push  bool

	// Each of these takes one defence away.
	Inline, DeleteFirst, NoTable, NoProviderKey bool

	Dir, BrokerURL, ProviderURL, WorkersURL string
	PushKey                                 []byte // signs what the broker pushes
}

func parseOptions(args []string) (options, error) {
	var o options
	flags := pflag.NewFlagSet("shop", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Float64Var(&o.Speed, "speed", 1, "run the shop's clock `N` times as fast")
	flags.BoolVar(&o.JSON, "json", false, "print only the figures, as JSON")
	flags.BoolVar(&o.Push, "push", false, "have the broker post each message to the workers, which are then a web application")
	flags.BoolVar(&o.Inline, "inline", false, "send the email from checkout, without the queue")
	flags.BoolVar(&o.DeleteFirst, "delete-first", false, "delete each message before its work")
	flags.BoolVar(&o.NoTable, "no-table", false, "keep no table of finished keys")
	flags.BoolVar(&o.NoProviderKey, "no-provider-key", false, "give the provider no idempotency key")
	flags.IntVar(&o.Sends, "sends", 70, "make `N` calls to the provider at once")
	switch err := flags.Parse(args); {
	case err != nil:
		return o, err
	case flags.NArg() > 0:
		return o, fmt.Errorf("there are only flags, and %q is not one: see --help", flags.Arg(0))
	case !(o.Speed >= minSpeed && o.Speed <= maxSpeed):
		return o, fmt.Errorf("--speed is %v to %v, not %v", minSpeed, maxSpeed, o.Speed)
	case o.Push && o.DeleteFirst:
		return o, errors.New("with --push the broker deletes, so there is no --delete-first")
	case o.Sends < workers || o.Sends > maxSends:
		return o, fmt.Errorf("--sends is %d (one for each worker) to %d, not %d", workers, maxSends, o.Sends)
	}
	return o, nil
}

// real returns how long a span of the shop's time takes.
func (o options) real(d time.Duration) time.Duration { return time.Duration(float64(d) / o.Speed) }
