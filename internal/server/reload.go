package server

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/metrics"
	"github.com/vowq/vowq/internal/queue"
)

// Check refuses what a start on an empty directory would, short of binding a port.
// It touches no data.
func Check(config Config) error {
	s, err := rehearseStart(config)
	if err != nil {
		return err
	}
	err = broker.RehearseWithoutData(s.declared.Load().list, false)
	if errors.Is(err, queue.ErrNotFound) {
		return fmt.Errorf("%w; if only the broker's data has it, declare it too: an empty table changes nothing", err)
	}
	return err
}

// rehearseStart returns a server that has read and checked everything, and does nothing.
func rehearseStart(config Config) (*Server, error) {
	config.Logger = slog.New(slog.DiscardHandler)
	s, err := newServer(config)
	if err != nil {
		return nil, err
	}
	s.rehearsing = true
	return s, s.listenAll()
}

// reloads is the state of reloading.
type reloads struct {
	// running is held once a reload has read its files, and while a new leader applies the declarations,
	// so that it cannot apply old ones after a reload has found no leader here.
	running sync.Mutex
	keys    []auth.Key // those in force
	level   slog.Level // of the log, as the files last gave it

	counting sync.Mutex
	counts   metrics.Reloads
}

// Reload takes the keys, certificates, peer secrets, log level and declarations from what read
// returns, or else changes nothing. read also names the changed options that need a
// restart. The outcome is logged. It has one caller at a time.
func (s *Server) Reload(read func() (config Config, needRestart []string, err error)) error {
	var next *Server
	config, needRestart, err := read()
	if err == nil { // first, or a file that has lost its keys would be blamed for its open ports
		err = s.guard.CheckReplace(config.Keys)
	}
	if err == nil {
		next, err = rehearseStart(config)
	}
	s.reloads.running.Lock()
	defer s.reloads.running.Unlock()
	if err == nil {
		err = s.takeOver(next)
	}
	if err != nil {
		s.countReload(err, nil)
		s.logger.Error("a reload is refused, and nothing has changed", "error", err)
		return err
	}
	defer s.changeLogLevel(config.NSQ.Options.LogLevel)()
	s.logKeyChanges(s.reloads.keys, config.Keys)
	s.reloads.keys = config.Keys
	if len(needRestart) > 0 {
		s.logger.Warn("these options have changed, and keep their old values until a restart", "options", strings.Join(needRestart, " "))
	}
	var unapplied error
	if f := s.fronts.Load(); f != nil {
		// After the rehearsal, only an old format or another call's change can refuse one.
		if unapplied = s.declare(f.broker); errors.Is(unapplied, broker.ErrStopped) {
			unapplied = nil // it is for the next start, or the next leader
		} else if unapplied != nil {
			s.logger.Error(declarationRefused, "error", unapplied)
		}
	}
	if node := s.node.Load(); node != nil {
		s.reloads.running.Unlock() // a new leader must not wait for this
		node.CutOff()
		s.reloads.running.Lock()
	}
	s.countReload(unapplied, &needRestart)
	s.logger.Info("reloaded")
	return nil
}

// takeOver checks everything before it changes anything.
func (s *Server) takeOver(next *Server) (err error) {
	config := &next.config
	declared := next.declared.Load()
	if f := s.fronts.Load(); f != nil {
		err = f.broker.Rehearse(declared.list)
	} else { // a follower, which leaves what depends on the data to its leader
		err = broker.RehearseWithoutData(declared.list, true)
	}
	if node := s.node.Load(); err == nil && node != nil && config.Cluster.wanted() {
		err = node.SetSecrets(next.cluster.Secret, next.cluster.AlsoSecret)
	}
	if err == nil {
		err = s.guard.Replace(config.Keys)
	}
	if err != nil {
		return err
	}
	s.mainTLS.renew(&next.mainTLS)
	s.nsqTLS.renew(&next.nsqTLS)
	s.authTLS.Store(next.authTLS.Load())
	s.declared.Store(declared)
	return nil
}

// changeLogLevel shows the reload's own lines if either level would, until finish is called.
// If the files give the same level as before, one that was set through NSQ's /config stays.
func (s *Server) changeLogLevel(read *slog.LevelVar) (finish func()) {
	level := s.config.NSQ.Options.LogLevel
	if level == nil || read == nil || read.Level() == s.reloads.level {
		return func() {}
	}
	s.reloads.level = read.Level()
	level.Set(min(level.Level(), read.Level()))
	return func() { level.Set(read.Level()) }
}

func (s *Server) logKeyChanges(before, after []auth.Key) {
	versions := map[string][2][]auth.Key{}
	for i, keys := range [][]auth.Key{before, after} {
		for _, k := range keys {
			both := versions[k.ID]
			both[i] = append(both[i], k)
			versions[k.ID] = both
		}
	}
	for _, id := range slices.Sorted(maps.Keys(versions)) {
		r := queue.Report{Action: "set", Subject: "access_key", Name: id}
		switch old, next := versions[id][0], versions[id][1]; {
		case old == nil:
			r.Action = "create"
		case next == nil:
			r.Action = "delete"
		default:
			var changed []string
			if !slices.Equal(old[0].Grants, next[0].Grants) {
				changed = append(changed, "rights")
			}
			if !slices.EqualFunc(old, next, func(a, b auth.Key) bool { return a.Secret == b.Secret }) {
				changed = append(changed, "secrets")
			}
			if r.Details = []string{"changed", strings.Join(changed, ", ")}; changed == nil {
				continue
			}
		}
		broker.Actor{From: "SIGHUP", Via: broker.ViaConfig}.Log(s.logger, r, nil)
	}
}

// countReload leaves the number of options that wait for a restart alone if needRestart is nil.
func (s *Server) countReload(failure error, needRestart *[]string) {
	s.reloads.counting.Lock()
	defer s.reloads.counting.Unlock()
	counts := &s.reloads.counts
	if counts.LastFailed = failure != nil; counts.LastFailed {
		counts.Failed++
	} else {
		counts.Applied++
	}
	if needRestart != nil {
		counts.NeedRestart = len(*needRestart)
	}
}

func (s *Server) reloadsReading() metrics.Reloads {
	s.reloads.counting.Lock()
	defer s.reloads.counting.Unlock()
	return s.reloads.counts
}
