package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/internal/cli"
)

// The sale starts this same program again for each process, with these set.
const (
	roleVariable    = "SHOP_ROLE"
	optionsVariable = "SHOP_OPTIONS"
)

var roles = map[string]func(context.Context, options, *vowq.Client) error{
	"checkout": runCheckout,
	"worker":   runWorker,
	"broker":   runBroker,
}

// playRole runs until standard input closes, as it does however the sale ends.
func playRole(role string) error {
	run := roles[role]
	var o options
	if run == nil || json.Unmarshal([]byte(os.Getenv(optionsVariable)), &o) != nil {
		return fmt.Errorf("%s is for the sale's own processes: unset it", roleVariable)
	}
	client, err := vowq.NewClient(vowq.Config{URL: o.BrokerURL})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin) // an error ends it too
	}()
	return run(ctx, o, client)
}

// runBroker is the vowq program itself, and takes its command line.
func runBroker(ctx context.Context, _ options, _ *vowq.Client) error {
	context.AfterFunc(ctx, func() { os.Exit(0) })
	os.Exit(cli.Main())
	return nil
}

// announce tells the sale that this process is ready.
func announce(what string) { fmt.Println("ready", what) }
