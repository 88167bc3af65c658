package cli

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/spf13/pflag"

	"github.com/vowq/vowq/internal/server"
	"github.com/vowq/vowq/internal/textfile"
)

// A reloader reads serve's options, at the start and for each SIGHUP. The command
// line and the variables stay the same, and the files are read anew.
type reloader struct {
	given      serveOptions // as the command line left them
	flagsGiven []string

	started      *serveOptions
	startedFlags *pflag.FlagSet
}

func newReloader(options *serveOptions, flags *pflag.FlagSet) *reloader {
	r := &reloader{given: *options}
	r.given.Endings = textfile.Endings{}
	flags.Visit(func(f *pflag.Flag) { r.flagsGiven = append(r.flagsGiven, f.Name) })
	return r
}

func (r *reloader) read(log io.Writer) (*serveOptions, *pflag.FlagSet, error) {
	options, flags := new(serveOptions), pflag.NewFlagSet("serve", pflag.ContinueOnError)
	options.addFlags(flags)
	*options = r.given // the flags point into options
	for _, name := range r.flagsGiven {
		if f := flags.Lookup(name); f != nil {
			f.Changed = true
		}
	}
	return options, flags, options.resolve(flags, log)
}

func (r *reloader) start(log io.Writer) (_ server.Config, err error) {
	if r.started, r.startedFlags, err = r.read(log); err == nil {
		r.started.warnOfExposedSecrets(r.started.Logger)
	}
	return r.started.Config, err
}

// run reloads at each signal, until ctx ends.
func (r *reloader) run(ctx context.Context, s *server.Server, hangups <-chan os.Signal) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangups:
		}
		var next *serveOptions
		err := s.Reload(func() (_ server.Config, needRestart []string, err error) {
			var flags *pflag.FlagSet
			next, flags, err = r.read(io.Discard)
			return next.Config, changedForRestart(r.startedFlags, flags), err
		})
		if err == nil { // a refusal is logged
			next.warnOfExposedSecrets(r.started.Logger)
		}
	}
}

var (
	reloadedFlags = []string{"key", "key-file", "log-level"}
	// A reload reads another file for these, but cannot turn on or off what they are for.
	renewedFlags = []string{"tls-cert", "tls-key", "nsq-tls-cert", "nsq-tls-key", "nsq-tls-root-ca-file", "peer-secret-file"}
)

// changedForRestart gives only names, since a value may hold a secret.
func changedForRestart(started, now *pflag.FlagSet) (names []string) {
	now.VisitAll(func(f *pflag.Flag) {
		was, is := started.Lookup(f.Name).Value.String(), f.Value.String()
		reloaded := slices.Contains(reloadedFlags, f.Name) || slices.Contains(renewedFlags, f.Name) && was != "" && is != ""
		if was != is && !reloaded {
			names = append(names, "--"+f.Name)
		}
	})
	return names
}
