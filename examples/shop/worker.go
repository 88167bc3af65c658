package main

import (
	"context"
	"encoding/base64"
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/once"
)

const queueName = "emails"

func queueSettings(o options) vowq.Settings {
	settings := vowq.Settings{
		Visibility: o.real(20 * time.Second),
		Backoff:    o.real(10 * time.Second),
		MaxBackoff: o.real(30 * time.Second),
		KeyWindow:  o.real(time.Minute),
	}
	// Up to 70 calls of 700 ms cannot pass the provider's limit. More need the queue's rate.
	if o.Sends > int(providerRate*callTime/time.Second) {
		settings.Rate = providerRate * o.Speed
	}
	if o.Push {
		settings.PushURL, settings.PushSecret = o.WorkersURL, "whsec_"+base64.StdEncoding.EncodeToString(o.PushKey)
		settings.PushTimeout, settings.PushConcurrency = settings.Visibility, min(2*o.Sends, maxSends)
	}
	return settings
}

// A worker sends the confirmations.
type worker struct {
	options
	queue *vowq.Queue
	sent  *once.Table
	sends *semaphore.Weighted // calls to the provider
}

// confirm is the handler: nil deletes the message, and an error releases it.
func (w *worker) confirm(ctx context.Context, job vowq.Job[confirmation]) error {
	if w.DeleteFirst {
		if err := w.queue.Delete(ctx, job.Receipt); err != nil {
			return err
		}
		ctx = context.WithoutCancel(ctx) // there is no hold left to lose
	}
	return w.sendOnce(ctx, job.Args.Order, job.EffectKey(job.Key)) // so that a replay sends the email again
}

func (w *worker) sendOnce(ctx context.Context, order, key string) error {
	send := func(ctx context.Context, key string) error {
		if err := w.sends.Acquire(ctx, 1); err != nil {
			return err
		}
		defer w.sends.Release(1)
		return sendEmail(ctx, w.options, order, key)
	}
	if w.NoTable {
		return send(ctx, key)
	}
	return w.sent.Do(ctx, key, send)
}

func runWorker(ctx context.Context, o options, client *vowq.Client) error {
	db, err := openDatabase(o, "workers.db")
	if err != nil {
		return err
	}
	defer db.Close()
	w := &worker{options: o, queue: client.Queue(queueName), sends: semaphore.NewWeighted(int64(o.Sends))}
	if w.sent, err = once.New(db, "sent_emails"); err != nil {
		return err
	}
	if err := w.sent.Create(ctx); err != nil {
		return err
	}
	if o.Push {
		return w.servePushes(ctx)
	}
	announce("working")
	return w.queue.Work(ctx, vowq.Dispatch(confirmOrder.Handle(w.confirm)), vowq.WorkOptions{
		// The spare handlers check, record and delete while the others send.
		Concurrency: 2 * o.Sends,
		Logger:      slog.New(slog.DiscardHandler), // the outage would fill the screen
	})
}
