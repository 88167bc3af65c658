// Command vowq is the broker and its command line.
package main

import (
	"os"

	"github.com/vowq/vowq/internal/cli"
)

func main() { os.Exit(cli.Main()) }
