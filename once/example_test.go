package once_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"time"

	_ "modernc.org/sqlite"

	"github.com/vowq/vowq/once"
)

func openTable(ctx context.Context) (*sql.DB, *once.Table) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	db.SetMaxOpenConns(1) // each connection would have a memory of its own
	finished, err := once.New(db, "finished")
	if err != nil {
		log.Fatal(err)
	}
	if err := finished.Create(ctx); err != nil {
		log.Fatal(err)
	}
	return db, finished
}

// Three deliveries of one order send one email.
func ExampleTable_Do() {
	ctx := context.Background()
	_, finished := openTable(ctx)

	for range 3 {
		err := finished.Do(ctx, "acme/confirmation-1042", func(_ context.Context, key string) error {
			fmt.Println("POST /emails with Idempotency-Key:", key)
			return nil
		})
		if err != nil {
			log.Fatal(err)
		}
	}
	// Output: POST /emails with Idempotency-Key: acme/confirmation-1042
}

// Three deliveries of one refund credit it once, whatever crashes.
func ExampleTable_DoTx() {
	ctx := context.Background()
	db, finished := openTable(ctx)
	if _, err := db.ExecContext(ctx, `CREATE TABLE credits (cents INTEGER)`); err != nil {
		log.Fatal(err)
	}

	for range 3 {
		err := finished.DoTx(ctx, "refund-1042", func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `INSERT INTO credits VALUES (500)`)
			return err
		})
		if err != nil {
			log.Fatal(err)
		}
	}

	var cents int
	if err := db.QueryRowContext(ctx, `SELECT sum(cents) FROM credits`).Scan(&cents); err != nil {
		log.Fatal(err)
	}
	fmt.Println(cents)
	// Output: 500
}

// Run this daily, say, to keep a month of keys.
func ExampleTable_Expire() {
	ctx := context.Background()
	_, finished := openTable(ctx)

	fmt.Println(finished.Expire(ctx, 30*24*time.Hour))
	// Output: 0 <nil>
}
