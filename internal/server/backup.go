package server

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/backup"
	"github.com/vowq/vowq/internal/front/api"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/wire"
)

// backupStallTimeout ends a backup whose reader has stopped, since nothing is
// reclaimed while one runs. One that keeps reading may take as long as it needs.
const backupStallTimeout = time.Minute

// backupRoute copies this node's own files, so a backup of a follower spares the leader.
func (s *Server) backupRoute() http.Handler {
	return api.Protect(s.guard, func(w http.ResponseWriter, r *http.Request, key *auth.Key) error {
		if r.Method != http.MethodGet {
			w.Header().Set("Allow", http.MethodGet)
			return wire.Errorf(wire.MethodNotAllowed, "this route takes GET, not %.20s", r.Method)
		}
		if err := key.CheckAll(auth.Admin); err != nil {
			return err
		}
		ctx, stop := key.While(r.Context(), func() error { return key.CheckAll(auth.Admin) })
		defer stop()
		open, err := s.upToDateStore(ctx)
		if err != nil {
			return err
		}
		archive, err := backup.Begin(open)
		if err != nil {
			return err
		}
		defer func() { _ = archive.Close() }() // it has only read

		w.Header().Set("Content-Type", wire.BackupType)
		w.Header().Set("Content-Length", strconv.FormatInt(archive.Size(), 10))
		w.Header().Set("Cache-Control", "no-store")
		if err := archive.Stream(steadyWriter{ctx, w}); err != nil {
			s.logger.Warn("a backup was not completed", "error", err)
			panic(http.ErrAbortHandler) // the status is sent, so only a broken connection can tell
		}
		return nil
	})
}

// upToDateStore returns a store that holds everything that has been answered so far.
func (s *Server) upToDateStore(ctx context.Context) (*store.Store, error) {
	if node := s.node.Load(); node != nil {
		open, err := node.UpToDateStore(ctx)
		if err != nil {
			return nil, wire.Errorf(wire.Unavailable, "%v; try again, or take the backup from another node", err)
		}
		return open, nil
	}
	if open := s.openStore(); open != nil {
		return open, nil
	}
	return nil, wire.Errorf(wire.Unavailable, "the broker is not ready")
}

// steadyWriter gives each write its own deadline, in place of the whole reply's.
type steadyWriter struct {
	ctx context.Context
	to  http.ResponseWriter
}

func (w steadyWriter) Write(p []byte) (int, error) {
	err := http.NewResponseController(w.to).SetWriteDeadline(time.Now().Add(backupStallTimeout))
	if err = errors.Join(err, w.ctx.Err()); err != nil {
		return 0, err
	}
	return w.to.Write(p)
}
