package sqlsuite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vowq/vowq/once"
	"github.com/vowq/vowq/outbox"
)

var errFailed = errors.New("failed on purpose")

// Once tests package once.
func Once(t *testing.T, d Database) {
	tests := map[string]func(*rig){
		"each key has one effect":                 eachKeyOnce,
		"a failed effect is not recorded":         failedEffect,
		"a cancelled caller still records":        cancelledCaller,
		"the effect can use the only connection":  noConnectionHeld,
		"a broken table is an error":              brokenTable,
		"a transaction commits both or neither":   bothOrNeither,
		"rival transactions have one effect":      rivalTransactions,
		"old keys expire":                         expiry,
		"bad keys and names are refused":          badKeysAndNames,
		"the schema and racing creates both work": createFinished,
		"calls at once each hear their outcome":   recordsAtOnce,
	}
	if d.Dialect == outbox.SQLite {
		tests["a record is on disk"] = recordsAreSynced
	}
	d.run(t, tests)
}

// runs reports whether Do runs an effect for key.
func (r *rig) runs(key string) (ran bool) {
	r.Helper()
	check(r, r.once.Do(r.ctx, key, func(_ context.Context, given string) error {
		equal(r, "the key for the provider", given, key)
		ran = true
		return nil
	}))
	return ran
}

func eachKeyOnce(r *rig) {
	keys := []string{"a", "A", "a ", "1", "01", "1.0", "заказ", "e", "é", "?", `'); DROP TABLE finished; --`, "{table}", strings.Repeat("k", 1024)}
	for _, first := range []bool{true, false} {
		for _, key := range keys {
			equal(r, "an effect for "+key, r.runs(key), first)
		}
	}
}

func recordsAtOnce(r *rig) {
	const calls = 32
	var keys atomic.Int32
	do := func() (key string, err error) {
		key = strconv.Itoa(int(keys.Add(1)))
		return key, r.once.Do(r.ctx, key, func(context.Context, string) error { return nil })
	}
	r.together(calls, func() error {
		key, err := do()
		return errors.Join(err, r.once.Do(r.ctx, key, func(context.Context, string) error { return errFailed }))
	})
	equal(r, "records", r.rows("finished"), calls)

	r.exec("DROP TABLE finished")
	r.exec("CREATE TABLE finished (effect_key TEXT, finished_at BIGINT CHECK (finished_at = 0))")
	r.together(calls, func() error {
		if _, err := do(); err == nil {
			return errors.New("a record that failed was reported as made")
		}
		return nil
	})
}

func failedEffect(r *rig) {
	equal(r, "error", r.once.Do(r.ctx, "k", func(context.Context, string) error { return errFailed }), errFailed)
	equal(r, "tried again", r.runs("k"), true)
}

func cancelledCaller(r *rig) {
	ctx, cancel := context.WithCancel(r.ctx)
	defer cancel()
	check(r, r.once.Do(ctx, "k", func(context.Context, string) error {
		cancel()
		return nil
	}))
	equal(r, "repeated", r.runs("k"), false)
}

func noConnectionHeld(r *rig) {
	r.db.SetMaxOpenConns(1)
	check(r, r.once.Do(r.ctx, "k", func(ctx context.Context, _ string) error { return r.db.PingContext(ctx) }))
}

func brokenTable(r *rig) {
	effects := 0
	for _, want := range []string{"the effect has happened", "looking for the key"} {
		err := r.once.Do(r.ctx, "k", func(context.Context, string) error {
			effects++
			r.exec("DROP TABLE finished")
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), want) {
			r.Fatalf("got %v, want an error with %q", err, want)
		}
	}
	equal(r, "effects", effects, 1)
}

func credit(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, "INSERT INTO credits VALUES (1)")
	return err
}

func bothOrNeither(r *rig) {
	r.exec("CREATE TABLE credits (amount INTEGER)")
	err := r.once.DoTx(r.ctx, "k", func(ctx context.Context, tx *sql.Tx) error {
		check(r, credit(ctx, tx))
		return errFailed
	})
	equal(r, "error", err, errFailed)
	func() {
		defer func() { equal(r, "panic", recover(), any(errFailed)) }()
		check(r, r.once.DoTx(r.ctx, "k", func(ctx context.Context, tx *sql.Tx) error {
			check(r, credit(ctx, tx))
			panic(errFailed)
		}))
	}()
	equal(r, "rows after the failures", r.rows("credits")+r.rows("finished"), 0)
	equal(r, "connections in use", r.db.Stats().InUse, 0)

	for range 2 {
		check(r, r.once.DoTx(r.ctx, "k", credit))
		equal(r, "credits", r.rows("credits"), 1)
	}
	equal(r, "repeated by Do", r.runs("k"), false)
}

func rivalTransactions(r *rig) {
	r.exec("CREATE TABLE credits (amount INTEGER)")
	for i, key := range strings.Split("abcdefghij", "") {
		r.together(8, func() error { return r.once.DoTx(r.ctx, key, credit) })
		equal(r, "credits", r.rows("credits"), i+1)
	}
}

func expiry(r *rig) {
	const old = 2500 // more than one step's worth
	records := make([]string, old)
	for i := range records {
		records[i] = fmt.Sprintf("('old-%d', %d)", i, time.Now().Add(-2*time.Hour).UnixMilli())
	}
	r.exec("INSERT INTO finished VALUES " + strings.Join(records, ","))
	r.runs("new")
	if _, err := r.once.Expire(r.ctx, 0); err == nil {
		r.Fatal("an age of zero, which would forget every key, was taken")
	}
	for _, step := range []struct {
		age  time.Duration
		want int64
	}{{3 * time.Hour, 0}, {time.Hour, old}} {
		n, err := r.once.Expire(r.ctx, step.age)
		check(r, err)
		equal(r, "keys expired", n, step.want)
	}
	equal(r, "an effect for an expired key", r.runs("old-7"), true)
	equal(r, "an effect for a recent key", r.runs("new"), false)
}

var badNames = []string{"", "1st", "Orders", "a.b.c", ".a", "a.", "A.b", `a"b`, "a\n", strings.Repeat("a", 49)}

func badKeysAndNames(r *rig) {
	for _, key := range []string{"", "a\x00b", "\xff", strings.Repeat("k", 1025)} {
		for _, err := range []error{
			r.once.Do(r.ctx, key, func(context.Context, string) error { return errFailed }),
			r.once.DoTx(r.ctx, key, func(context.Context, *sql.Tx) error { return errFailed }),
		} {
			if err == nil || !strings.Contains(err.Error(), "a key is") {
				r.Errorf("key %.20q: got %v", key, err)
			}
		}
	}
	for _, name := range badNames {
		if _, err := once.New(r.db, name); err == nil {
			r.Errorf("the name %q was taken", name)
		}
	}
}

func createFinished(r *rig) {
	var err error
	r.once, err = once.New(r.db, "order") // a keyword
	check(r, err)
	if r.dialect == outbox.MySQL {
		r.exec(r.once.MySQLSchema())
	} else {
		r.exec(r.once.Schema())
	}
	equal(r, "an effect in a migrated table", r.runs("k"), true)
	check(r, r.once.Create(r.ctx))
	equal(r, "an effect after Create", r.runs("k"), false)

	for _, name := range []string{"a", "b", "c", strings.Repeat("d", 48)} {
		r.once, err = once.New(r.db, name)
		check(r, err)
		r.together(8, func() error { return r.once.Create(r.ctx) })
		equal(r, "an effect in a new table", r.runs("k"), true)
	}
}
