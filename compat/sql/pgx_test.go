package sql_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/once/pgxonce"
	"github.com/vowq/vowq/outbox/pgxoutbox"
	"github.com/vowq/vowq/vowqtest"
)

func openPool(t *testing.T, url string) *pgxpool.Pool {
	pool, err := pgxpool.New(t.Context(), url)
	check(t, err)
	t.Cleanup(pool.Close) // which waits for any connection that a table has kept
	return pool
}

// testPgx has only what the pgx packages add. The rest of their tables is that of the suite.
func testPgx(t *testing.T, p *postgres, options string) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	p.newSchema(t)
	url := p.url(p.schema()) + options
	db := connect(t, "pgx", url)
	errFailed := errors.New("failed on purpose")

	t.Run("a send follows its transaction", func(t *testing.T) {
		pool, broker := openPool(t, url+"&pool_max_conns=1"), vowqtest.New(t)
		queue, topic := broker.Queue("q", vowq.Settings{}), broker.Client.Topic("t")
		check(t, topic.Create(ctx))
		check(t, topic.Subscribe(ctx, "q"))
		box, err := pgxoutbox.New(pool, p.schema()+".outbox")
		check(t, err)
		check(t, box.Create(ctx))
		for _, want := range []error{errFailed, nil} {
			if err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
				check(t, box.Send(ctx, tx, "q", vowq.Message{Body: []byte("\x00\xff")}))
				check(t, box.SendToTopic(ctx, tx, "t", vowq.Message{}))
				return want
			}); !errors.Is(err, want) {
				t.Fatal(err)
			}
		}
		check(t, box.Flush(ctx, broker.Client))
		got, err := queue.Peek(ctx, 10)
		if err != nil || len(got) != 2 || string(got[0].Body) != "\x00\xff" || count(t, db, "outbox") != 0 {
			t.Errorf("got %+v, %v", got, err)
		}
	})

	t.Run("rivals have one effect", func(t *testing.T) {
		finished, err := pgxonce.New(openPool(t, url), p.schema()+".finished")
		check(t, err)
		check(t, finished.Create(ctx))
		execute(t, db, "CREATE TABLE credits (amount INTEGER)")
		credit := func(key string, outcome error) error {
			return finished.DoTx(ctx, key, func(ctx context.Context, tx pgx.Tx) error {
				_, err := tx.Exec(ctx, "INSERT INTO credits VALUES (1)")
				return errors.Join(err, outcome)
			})
		}
		if !errors.Is(credit("k", errFailed), errFailed) || credit("", nil) == nil || count(t, db, "credits, finished") != 0 {
			t.Error("a failed effect or an empty key was taken")
		}
		var rivals sync.WaitGroup
		for range 8 {
			rivals.Go(func() {
				if err := credit("k", nil); err != nil {
					t.Error(err)
				}
			})
		}
		rivals.Wait()
		if got := count(t, db, "credits"); got != 1 {
			t.Errorf("got %d credits", got)
		}
		check(t, finished.Do(ctx, "k", func(context.Context, string) error { return errFailed }))
	})
}
