package diagnosis_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/diagnosis"
	"github.com/vowq/vowq/internal/queue"
)

// push plays the push service. Each request takes a second, and ends as answer says.
func (r *rig) push(answer func(*queue.PushRequest) queue.PushVerdict) {
	var ended []queue.PushResult
	r.loop(1, func(ctx context.Context) {
		requests := must(r.Push("q", ended, 1)).Requests
		sleep(ctx, second)
		ended = nil
		for _, request := range requests {
			must(r.ReadPush(request))
			ended = append(ended, queue.PushResult{Request: request, Verdict: answer(request), Error: "status 500"})
		}
	})
}

func TestAFailingEndpointShowsUntilItAnswers(t *testing.T) {
	for _, bad := range []queue.PushVerdict{queue.PushFailed, queue.PushUnreached} {
		scenario(t, func(s *queue.Settings) { s.PushURL = "https://shop.example/hook" }, func(r *rig) {
			var mended atomic.Bool
			r.send(500, plain)
			r.push(func(*queue.PushRequest) queue.PushVerdict {
				if mended.Load() {
					return queue.PushDone
				}
				return bad
			})
			r.says(r.after(20*second, "stalled push_failing!!").Findings[0].Text, "in a row: status 500.")
			r.throughout(3*minute, "stalled push_failing!!")
			mended.Store(true)
			r.after(80*second, "draining")
		})
	}
}

func TestOneTenantsEndpointIsNamed(t *testing.T) {
	scenario(t, func(s *queue.Settings) { s.PushURL = "https://shop.example/hook" }, func(r *rig) {
		must(r.OverrideGroup("q", "acme", queue.GroupOverride{PushURL: "https://acme.example/hook"}))
		r.send(3, queue.Message{Group: "acme"})
		r.send(100, queue.Message{Group: "other"})
		r.push(func(request *queue.PushRequest) queue.PushVerdict {
			if request.URL == "https://acme.example/hook" {
				return queue.PushGone
			}
			return queue.PushDone
		})
		r.says(r.after(30*second, "partly_stuck push_failing! group_paused!").Findings[0].Text, `group "acme" answered 410`)
	})
}

func TestOtherTenantsWorkDoesNotHideAFailingEndpoint(t *testing.T) {
	scenario(t, func(s *queue.Settings) { s.PushURL = "https://shop.example/hook" }, func(r *rig) {
		must(r.OverrideGroup("q", "acme", queue.GroupOverride{PushURL: "https://acme.example/hook"}))
		r.send(3, queue.Message{Group: "acme"})
		r.sendEvery(4*second, 1, queue.Message{Group: "other"})
		r.push(func(request *queue.PushRequest) queue.PushVerdict {
			if request.URL == "https://acme.example/hook" {
				return queue.PushFailed
			}
			return queue.PushDone
		})
		time.Sleep(7 * minute)
		for range 100 {
			time.Sleep(1300 * time.Millisecond)
			// Backoff has jitter, so a retry may be ready for a while. The outlook is then a forecast.
			if d := r.diagnose(queue.Queue, "q", diagnosis.Anyone{}); d.Summary != "Push is failing" || hopeful(d) {
				t.Fatalf("%+v", d)
			}
		}
	})
}
