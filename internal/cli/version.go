package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by deploy/release.
var release = "(devel)"

// version is the release, or else the commit that the Go tool stamped into the binary.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "(devel)" && info.Main.Version != "" {
		return info.Main.Version
	}
	return release
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "vowq %s %s %s/%s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
