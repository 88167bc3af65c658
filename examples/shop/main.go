// Command shop plays a sale in which every order must get one confirmation
// email, although the email provider goes down for 90 s and the broker and the
// workers are killed. docs/one-effect.md explains it.
//
//	go run ./examples/shop --speed 10
//
// The code to copy is in checkout.go and worker.go, and for --push in push.go.
// The rest is the stage.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"
)

func main() {
	var err error
	if role := os.Getenv(roleVariable); role != "" {
		err = playRole(role)
	} else {
		err = direct(os.Args[1:])
	}
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "shop:", err)
		os.Exit(1)
	}
}

func direct(args []string) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Ignore(syscall.SIGPIPE) // a reader that leaves must not skip the clean-up

	screen := io.Writer(os.Stdout)
	if o.JSON {
		screen = io.Discard
	}
	result, err := play(ctx, o, screen)
	if err != nil {
		return err
	}
	if o.JSON {
		return json.NewEncoder(os.Stdout).Encode(result)
	}
	return result.print(os.Stdout)
}
