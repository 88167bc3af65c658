package api

import (
	"net/http"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/wire"
)

// A route is one operation. Everything that it does not name is refused.
type route struct {
	method, path string
	// right is needed on the path's {name}. Without one, the handler decides.
	right      auth.Right
	body       bodyKind
	parameters []string
	handle     handler
	kind       queue.Kind
}

type handler func(*front, *call) error

// An adder adds a route under one collection.
type adder func(method, path string, right auth.Right, body bodyKind, handle handler, parameters ...string)

type bodyKind uint8

const (
	noBody bodyKind = iota
	jsonBody
	failureBody // JSON with an error text, which may be long
	batchBody
	messageBody
)

func routes() []route {
	const get, put, post, patch, del = http.MethodGet, http.MethodPut, http.MethodPost, http.MethodPatch, http.MethodDelete
	var all []route
	add := func(kind queue.Kind, prefix string) adder {
		return func(method, path string, right auth.Right, body bodyKind, handle handler, parameters ...string) {
			all = append(all, route{method, prefix + path, right, body, parameters, handle, kind})
		}
	}
	queues, topics := add(queue.Queue, wire.Path(wire.Queues)), add(queue.Topic, wire.Path(wire.Topics))

	for _, both := range []adder{queues, topics} {
		both(get, "", "", noBody, (*front).list, "prefix", "after", "limit")
		both(put, "/{name}", auth.Admin, jsonBody, (*front).create)
		both(get, "/{name}", auth.See, noBody, (*front).show)
		both(patch, "/{name}", auth.Admin, jsonBody, (*front).set, "dry_run")
		both(del, "/{name}", auth.Admin, noBody, (*front).drop)
		both(post, "/{name}/pause", auth.Admin, noBody, (*front).pause)
		both(post, "/{name}/resume", auth.Admin, noBody, (*front).resume)
		both(post, "/{name}/purge", auth.Admin, jsonBody, (*front).purge, withFilter("forget_keys", "dry_run")...)
		both(post, "/{name}/messages", auth.Send, messageBody, (*front).send, sendParameters...)
		both(post, "/{name}/batch", auth.Send, batchBody, (*front).sendBatch)
		both(get, "/{name}/messages", auth.Receive, noBody, (*front).peek, withFilter("after", "limit")...)
		both(del, "/{name}/messages/{id}", auth.Admin, noBody, (*front).cancel, "sequence")
	}
	queues(post, "/{name}/receive", auth.Receive, noBody, (*front).receive, "max", "wait", "visibility", "one_per_group", "worker")
	queues(del, "/{name}/receives/{receive}", auth.Receive, noBody, (*front).endReceive)
	queues(post, "/{name}/delete", auth.Receive, jsonBody, (*front).delete)
	queues(post, "/{name}/release", auth.Receive, failureBody, (*front).release)
	queues(post, "/{name}/reject", auth.Receive, failureBody, (*front).reject)
	queues(post, "/{name}/extend", auth.Receive, jsonBody, (*front).extend)
	queues(del, "/{name}/receipts/{receipt}", auth.Receive, noBody, (*front).deleteOne)
	queues(patch, "/{name}/messages/{id}", auth.Admin, jsonBody, (*front).moveMessage, "sequence")
	queues(get, "/{name}/unique/{value}", auth.Send, noBody, (*front).showUnique, "group")
	queues(patch, "/{name}/unique/{value}", auth.Send, jsonBody, (*front).moveUnique, "group")
	queues(del, "/{name}/unique/{value}", auth.Send, noBody, (*front).cancelUnique, "group")
	queues(get, "/{name}/groups", auth.See, noBody, (*front).listGroups, "after", "limit")
	queues(get, "/{name}/groups/{group}", auth.See, noBody, (*front).showGroup)
	queues(put, "/{name}/groups/{group}", auth.Admin, jsonBody, (*front).overrideGroup)
	queues(patch, "/{name}/groups/{group}", auth.Admin, jsonBody, (*front).changeGroup)
	queues(del, "/{name}/groups/{group}", auth.Admin, noBody, (*front).resetGroup)
	queues(post, "/{name}/redrive", auth.Admin, jsonBody, (*front).startRedrive, withFilter("dry_run")...)
	queues(del, "/{name}/redrive", auth.Admin, noBody, (*front).cancelRedrive)
	queues(get, "/{name}/messages/{id}", auth.Receive, noBody, (*front).showOne, "sequence", "wait")
	queues(get, "/{name}/reasons", auth.Receive, noBody, (*front).countReasons, withFilter("after")...)
	queues(get, "/{name}/history", auth.Receive, noBody, (*front).history, withFilter("after", "limit")...)
	queues(del, "/{name}/history", auth.Admin, jsonBody, (*front).eraseHistory, withFilter("dry_run")...)
	queues(post, "/{name}/replay", auth.Admin, jsonBody, (*front).startReplay, withFilter("dry_run")...)
	queues(del, "/{name}/replay", auth.Admin, noBody, (*front).cancelReplay)
	topics(put, "/{name}/subscriptions/{queue}", auth.Receive, noBody, (*front).subscribe)
	topics(del, "/{name}/subscriptions/{queue}", auth.Receive, noBody, (*front).unsubscribe)

	// A schedule takes the admin right on its target, which only its handlers know.
	schedules := add(queue.Queue, wire.Path(wire.Schedules))
	schedules(get, "", "", noBody, (*front).listSchedules, "prefix", "after", "limit")
	schedules(put, "/{name}", "", jsonBody, (*front).putSchedule)
	schedules(get, "/{name}", "", noBody, (*front).showSchedule, "after")
	schedules(del, "/{name}", "", noBody, (*front).dropSchedule)
	schedules(post, "/{name}/pause", "", noBody, (*front).pauseSchedule)
	schedules(post, "/{name}/resume", "", noBody, (*front).resumeSchedule)
	schedules(post, "/{name}/run", "", noBody, (*front).runSchedule)

	return append(all,
		route{method: get, path: wire.Path("whoami"), handle: (*front).whoami},
		route{method: get, path: wire.Path("openapi.yaml"), handle: (*front).describe})
}
