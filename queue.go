package vowq

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// A Queue is a handle on one queue. It is safe for concurrent use.
type Queue struct{ target target }

// Name returns the queue's name.
func (q *Queue) Name() string { return q.target.name }

// CreateIfMissing makes the queue with these settings, and leaves one that exists
// as it is. It is the call for a program's start, since it neither undoes nor
// trips over what an operator has changed. It needs the admin right only to create.
//
// A queue that is not FIFO, when FIFO is asked for, is an [ErrConflict].
func (q *Queue) CreateIfMissing(ctx context.Context, settings Settings) error {
	info, err := q.Info(ctx)
	if errors.Is(err, ErrNotFound) {
		refusal := q.Create(ctx, settings)
		if !errors.Is(refusal, ErrConflict) {
			return refusal
		}
		// Another process may have been first, with other settings.
		if info, err = q.Info(ctx); errors.Is(err, ErrNotFound) {
			return refusal
		}
	}
	if err == nil && settings.FIFO && !info.Settings.FIFO {
		return publicError(wire.Errorf(wire.Conflict, "queue %q exists and is not FIFO", q.Name()))
	}
	return err
}

// Apply makes the queue if it is missing, and gives it each setting that is not
// zero here, whatever an operator has set. It leaves the others alone. To set one
// to zero, use [Queue.Configure].
func (q *Queue) Apply(ctx context.Context, settings Settings) error {
	if err := q.CreateIfMissing(ctx, settings); err != nil {
		return err
	}
	_, err := q.target.call(ctx, apiclient.Call{Method: http.MethodPatch, In: changeBetween(&Settings{}, &settings), Out: new(wire.Info)})
	return err
}

// Create makes the queue. One that exists is left alone, and is an [ErrConflict] if
// it differs in a setting that is not zero here. At a program's start, use
// [Queue.CreateIfMissing].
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
	// Endpoint is nil unless the queue has a PushURL. FailingEndpoints counts its groups' too.
	Endpoint         *EndpointInfo
	FailingEndpoints int

	Diagnosis Diagnosis
}

// Info returns the queue's settings, backlog and diagnosis.
func (q *Queue) Info(ctx context.Context) (Info, error) {
	var info wire.Info
	if _, err := q.target.call(ctx, apiclient.Call{Method: http.MethodGet, Out: &info}); err != nil {
		return Info{}, err
	}
	return Info{
		Settings: settingsOf(&info.Settings), Ready: info.Ready, InFlight: info.InFlight, Delayed: info.Delayed,
		Bytes: info.Bytes, OldestAge: time.Duration(info.OldestAge), Groups: info.Groups, LimitedGroups: info.LimitedGroups,
		Endpoint: queueEndpoint(info.Push), FailingEndpoints: info.FailingEndpoints,
		Diagnosis: diagnosisOf(info.Diagnosis),
	}, nil
}
