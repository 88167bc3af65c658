package vowq

import (
	"context"
	"net/http"
	"time"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// A Queue is a handle on one queue. It is safe for concurrent use.
type Queue struct{ target target }

// Name returns the queue's name.
func (q *Queue) Name() string { return q.target.name }

// Create makes the queue. It can be called at every start: a queue that exists
// is left alone, and is an [ErrConflict] only if it differs in a setting that is
// not zero here.
func (q *Queue) Create(ctx context.Context, settings Settings) error {
	_, err := q.target.call(ctx, apiclient.Call{Method: http.MethodPut, In: changeBetween(&Settings{}, &settings), Out: new(wire.Info)})
	return err
}

// Configure lets edit change the queue's settings. It stores only those that
// edit changed, so it undoes nobody's change to the others.
func (q *Queue) Configure(ctx context.Context, edit func(*Settings)) error {
	var info wire.Info
	if _, err := q.target.call(ctx, apiclient.Call{Method: http.MethodGet, Out: &info}); err != nil {
		return err
	}
	before, after := settingsOf(&info.Settings), settingsOf(&info.Settings)
	edit(&after)
	_, err := q.target.call(ctx, apiclient.Call{Method: http.MethodPatch, In: changeBetween(&before, &after), Out: &info})
	return err
}

// Info describes a queue at one moment.
type Info struct {
	Settings Settings

	Ready, InFlight, Delayed int
	Bytes                    int64
	// OldestAge is the time since the oldest message first was ready.
	OldestAge time.Duration
	// Groups counts the groups that have messages, and LimitedGroups those that
	// a group limit or a pause holds back.
	Groups, LimitedGroups int
}

// Info returns the queue's settings and backlog.
func (q *Queue) Info(ctx context.Context) (Info, error) {
	var info wire.Info
	if _, err := q.target.call(ctx, apiclient.Call{Method: http.MethodGet, Out: &info}); err != nil {
		return Info{}, err
	}
	return Info{
		Settings: settingsOf(&info.Settings), Ready: info.Ready, InFlight: info.InFlight, Delayed: info.Delayed,
		Bytes: info.Bytes, OldestAge: time.Duration(info.OldestAge), Groups: info.Groups, LimitedGroups: info.LimitedGroups,
	}, nil
}
