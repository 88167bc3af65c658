package vowq

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/vowq/vowq/internal/apiclient"
	"github.com/vowq/vowq/internal/wire"
)

// A GroupOverride replaces the queue's group limits for one group. A nil field
// leaves the queue's limit, and zero means no limit.
type GroupOverride struct {
	Rate        *float64
	MaxInFlight *int
	MaxMessages *int64
	// Paused stops the group's deliveries. Sends go on.
	Paused bool
	// PushURL makes the broker post the group's messages there, without the queue's
	// PushHeaders and PushSecret. Both are shown as those of [Settings] are.
	PushURL, PushSecret string
}

// GroupInfo describes one group of a queue at one moment.
type GroupInfo struct {
	Name                     string
	Ready, InFlight, Delayed int
	OldestAge                time.Duration
	// WaitingFor is "workers", "rate", "max_in_flight", "paused", "pause_group",
	// "order" or "delay", or empty if no message waits.
	WaitingFor string
	// PausedUntil is the end of a [PauseGroup].
	PausedUntil time.Time
	Override    GroupOverride
	// Endpoint is nil unless it has a PushURL of its own, or the queue's has told it 410.
	Endpoint *EndpointInfo
}

func groupFromWire(g *wire.Group) GroupInfo {
	return GroupInfo{
		Name: g.Name, Ready: g.Ready, InFlight: g.InFlight, Delayed: g.Delayed, OldestAge: time.Duration(g.OldestAge),
		WaitingFor: g.WaitingFor, PausedUntil: g.PausedUntil.Time, Override: GroupOverride(g.GroupOverride), Endpoint: endpointFromWire(g.Push),
	}
}

// Group describes one group, which need not have messages.
func (q *Queue) Group(ctx context.Context, name string) (GroupInfo, error) {
	var group wire.Group
	if _, err := q.target.call(ctx, apiclient.Call{Method: http.MethodGet, Out: &group}, "groups", name); err != nil {
		return GroupInfo{}, err
	}
	return groupFromWire(&group), nil
}

// Groups yields the queue's groups, the largest backlog first, and ends after an
// error. It asks for a thousand at a time, so a group whose backlog changes
// meanwhile can come twice or not at all.
func (q *Queue) Groups(ctx context.Context) iter.Seq2[GroupInfo, error] {
	return paged(func(after string) (groups []GroupInfo, next string, err error) {
		var page wire.Groups
		query := pageAfter(url.Values{"limit": {strconv.Itoa(wire.MaxGroupPage)}}, after)
		_, err = q.target.call(ctx, apiclient.Call{Method: http.MethodGet, Query: query, Out: &page}, "groups")
		for i := range page.Groups {
			groups = append(groups, groupFromWire(&page.Groups[i]))
		}
		return groups, page.Next, err
	})
}

// OverrideGroup gives a group limits of its own, in place of any earlier override.
func (q *Queue) OverrideGroup(ctx context.Context, name string, override GroupOverride) error {
	call := apiclient.Call{Method: http.MethodPut, In: wire.GroupOverride(override), Out: new(wire.Group)}
	_, err := q.target.call(ctx, call, "groups", name)
	return err
}

// A GroupChange alters a part of a group's override. A nil field stays as it is.
type GroupChange struct {
	Rate        *float64
	MaxInFlight *int
	MaxMessages *int64
	// Paused, if false, also ends a [PauseGroup].
	Paused *bool
	// An empty PushURL or PushSecret removes it.
	PushURL, PushSecret *string
	// Unset leaves limits to the queue again: "rate", "max_in_flight" or "max_messages".
	Unset []string
}

// ChangeGroup alters a part of a group's override in one call, so that two callers
// who change different parts both succeed. It returns the group as it then is.
func (q *Queue) ChangeGroup(ctx context.Context, name string, change GroupChange) (GroupInfo, error) {
	var group wire.Group
	if _, err := q.target.call(ctx, apiclient.Call{Method: http.MethodPatch, In: wire.GroupChange(change), Out: &group}, "groups", name); err != nil {
		return GroupInfo{}, err
	}
	return groupFromWire(&group), nil
}

// ResetGroup removes a group's override, and ends a [PauseGroup].
func (q *Queue) ResetGroup(ctx context.Context, name string) error {
	_, err := q.target.call(ctx, apiclient.Call{Method: http.MethodDelete}, "groups", name)
	return err
}
