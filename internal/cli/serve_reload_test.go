package cli

import (
	"slices"
	"testing"

	"github.com/spf13/pflag"
)

// A flag whose Value cannot show itself, such as pflag's Func, would change unnoticed.
func TestEveryChangedOptionIsReloadedOrNamed(t *testing.T) {
	started := newServeCommand().Flags()
	started.VisitAll(func(f *pflag.Flag) {
		noticed := slices.ContainsFunc([]string{"7", "7s", "true", "false", "debug", "123456789012", "https://q.example", "10.0.0.0/8"}, func(value string) bool {
			now := newServeCommand().Flags()
			return now.Set(f.Name, value) == nil && slices.Equal(changedForRestart(started, now), []string{"--" + f.Name})
		})
		if reloaded := slices.Contains(reloadedFlags, f.Name); noticed == reloaded {
			t.Errorf("--%s: reloaded is %v, and so is whether it is named for a restart", f.Name, reloaded)
		}
	})
	withTLS, renewed := newServeCommand().Flags(), newServeCommand().Flags()
	if withTLS.Set("tls-cert", "old.pem") != nil || renewed.Set("tls-cert", "new.pem") != nil || changedForRestart(withTLS, renewed) != nil {
		t.Error("another file for a certificate needs a restart")
	}
}
