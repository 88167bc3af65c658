package main

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/outbox"
)

const relayPoll = 200 * time.Millisecond

// Checkout takes orders. It waits for neither the provider nor the broker.
type checkout struct {
	options
	db     *sql.DB
	outbox *outbox.Table
}

// A confirmation is the arguments of the job that emails a customer.
type confirmation struct {
	Order string `json:"order"`
}

// confirmOrder is that job. Its key names the effect, for the broker, the table
// and the provider. This shop has one series of order numbers. With a series for each
// tenant, the tenant belongs in the key too.
var confirmOrder = vowq.Kind[confirmation]{
	Name:     "confirmation",
	Defaults: func(c confirmation) vowq.Message { return vowq.Message{Key: c.Order} },
}

func (c *checkout) placeOrder(ctx context.Context, order string) error {
	message, err := confirmOrder.Message(confirmation{Order: order})
	if err != nil {
		return err
	}
	if c.Inline {
		if err := sendEmail(ctx, c.options, order, message.Key); err != nil {
			return err
		}
	}
	tx, err := c.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has committed, or another error is on its way

	if _, err := tx.ExecContext(ctx, `INSERT INTO orders (id) VALUES ($1) ON CONFLICT DO NOTHING`, order); err != nil {
		return err
	}
	if !c.Inline {
		if err := c.outbox.Send(ctx, tx, queueName, message); err != nil {
			return err
		}
	}
	return tx.Commit()
}

func runCheckout(ctx context.Context, o options, client *vowq.Client) (err error) {
	c := &checkout{options: o}
	if c.db, err = openDatabase(o, "shop.db"); err != nil {
		return err
	}
	defer c.db.Close()
	if _, err := c.db.ExecContext(ctx, `CREATE TABLE orders (id TEXT PRIMARY KEY)`); err != nil {
		return err
	}
	if c.outbox, err = outbox.New(c.db, outbox.SQLite, "outbox"); err != nil {
		return err
	}
	if err := c.outbox.Create(ctx); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return err
	}
	announce("http://" + listener.Addr().String())

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return serve(ctx, listener, c.routes()) })
	group.Go(func() error { return c.outbox.Relay(ctx, client, outbox.RelayOptions{Poll: o.real(relayPoll)}) })
	return group.Wait()
}

func (c *checkout) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /orders/{id}", func(w http.ResponseWriter, r *http.Request) {
		if err := c.placeOrder(r.Context(), r.PathValue("id")); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	mux.HandleFunc("GET /outbox", func(w http.ResponseWriter, r *http.Request) {
		backlog, err := c.outbox.Backlog(r.Context())
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		fmt.Fprint(w, backlog.Waiting)
	})
	return mux
}
