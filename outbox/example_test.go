package outbox_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"

	_ "modernc.org/sqlite"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/outbox"
)

func openTable(ctx context.Context) (*sql.DB, *outbox.Table) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	db.SetMaxOpenConns(1) // each connection would have a memory of its own
	box, err := outbox.New(db, outbox.SQLite, "outbox")
	if err != nil {
		log.Fatal(err)
	}
	if err := box.Create(ctx); err != nil {
		log.Fatal(err)
	}
	return db, box
}

// An order and its message commit together, or not at all. No broker is running.
func ExampleTable_Send() {
	ctx := context.Background()
	db, box := openTable(ctx)
	if _, err := db.ExecContext(ctx, `CREATE TABLE orders (id TEXT, cents INTEGER CHECK (cents > 0))`); err != nil {
		log.Fatal(err)
	}

	placeOrder := func(tenant, id string, cents int) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // it does nothing after a commit

		// Each tenant numbers its own orders, and a key holds for the whole queue.
		if err := box.Send(ctx, tx, "emails", vowq.Message{Group: tenant, Key: tenant + "/confirmation-" + id, Body: []byte(id)}); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO orders VALUES ($1, $2)`, id, cents); err != nil {
			return err
		}
		return tx.Commit()
	}
	fmt.Println("1042 placed:", placeOrder("acme", "1042", 500) == nil)
	fmt.Println("1043 placed:", placeOrder("acme", "1043", -1) == nil)

	backlog, err := box.Backlog(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("messages waiting:", backlog.Waiting)
	// Output:
	// 1042 placed: true
	// 1043 placed: false
	// messages waiting: 1
}

// Each instance of a program can run a relay for as long as it lives.
func ExampleTable_Relay() {
	ctx := context.Background()
	_, box := openTable(ctx)
	client, err := vowq.NewClient(vowq.Config{URL: "http://127.0.0.1:9324"})
	if err != nil {
		log.Fatal(err)
	}

	if err := box.Relay(ctx, client, outbox.RelayOptions{}); err != nil {
		log.Fatal(err)
	}
}
