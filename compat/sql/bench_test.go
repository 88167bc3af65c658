package sql_test

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/compat/harness"
	"github.com/vowq/vowq/outbox"
)

const (
	benchBody    = 256
	drainedRows  = 20_000
	heldRows     = 100_000
	timedCommits = 100
	rowsPerTx    = 1000
)

// BenchmarkOutbox runs one relay on default settings, between a database and a
// broker that both wait for the disk. Each part has a fixed size, so use -benchtime 1x or a few more.
func BenchmarkOutbox(b *testing.B) {
	for _, database := range []struct {
		name    string
		dialect outbox.Dialect
		open    func(*testing.B) *sql.DB
	}{
		{"SQLite", outbox.SQLite, func(b *testing.B) *sql.DB {
			return connect(b, "sqlite", filepath.Join(b.TempDir(), "db")+"?_pragma=busy_timeout(60000)&_pragma=journal_mode(wal)")
		}},
		{"PostgreSQL", outbox.PostgreSQL, func(b *testing.B) *sql.DB { return startPostgres(b, "fsync=on").open(b) }},
		{"MySQL", outbox.MySQL, func(b *testing.B) *sql.DB { return startMySQL(b).open(b, "&interpolateParams=true") }},
		{"MariaDB", outbox.MySQL, func(b *testing.B) *sql.DB { return startMariaDB(b).open(b, "&interpolateParams=true") }},
	} {
		b.Run(database.name, func(b *testing.B) {
			s := &bench{db: database.open(b)}
			var err error
			s.client, err = vowq.NewClient(vowq.Config{URL: harness.Start(b).URL})
			check(b, err)
			s.box, err = outbox.New(s.db, database.dialect, "outbox")
			check(b, err)
			check(b, s.box.Create(b.Context()))
			b.Run("drain", s.drain)
			b.Run("delay", s.delay)
			b.Run("held", s.held)
		})
	}
}

type bench struct {
	db     *sql.DB
	client *vowq.Client
	box    *outbox.Table
	queues int
}

func (s *bench) newQueue(b *testing.B, settings vowq.Settings) *vowq.Queue {
	s.queues++
	queue := s.client.Queue(fmt.Sprint("q", s.queues))
	check(b, queue.Create(b.Context(), settings))
	return queue
}

func (s *bench) commit(b *testing.B, queue *vowq.Queue, group string, rows int) {
	for ; rows > 0; rows -= rowsPerTx {
		tx, err := s.db.BeginTx(b.Context(), nil)
		check(b, err)
		for range min(rows, rowsPerTx) {
			check(b, s.box.Send(b.Context(), tx, queue.Name(), vowq.Message{Group: group, Body: make([]byte, benchBody)}))
		}
		check(b, tx.Commit())
	}
}

// drain reports how many rows a second leave a backlog.
func (s *bench) drain(b *testing.B) {
	queue := s.newQueue(b, vowq.Settings{})
	for b.Loop() {
		b.StopTimer()
		s.commit(b, queue, "", drainedRows)
		b.StartTimer()
		check(b, s.box.Flush(b.Context(), s.client))
	}
	b.ReportMetric(float64(b.N*drainedRows)/b.Elapsed().Seconds(), "rows/s")
}

// delay reports the time from a commit's return to the delivery of its message.
func (s *bench) delay(b *testing.B) {
	const poll = 100 * time.Millisecond // the default
	queue := s.newQueue(b, vowq.Settings{})
	ctx, stop := context.WithCancel(b.Context())
	ended := make(chan error, 1)
	go func() { ended <- s.box.Relay(ctx, s.client, outbox.RelayOptions{}) }()
	var delays []time.Duration
	for b.Loop() {
		for i := range timedCommits {
			time.Sleep(poll * time.Duration(i) / timedCommits) // so that commits fall all over the time between two polls
			s.commit(b, queue, "", 1)
			committed := time.Now()
			got, err := queue.Receive(ctx, vowq.ReceiveOptions{Wait: patience, Visibility: time.Hour})
			if delays = append(delays, time.Since(committed)); len(got) != 1 {
				b.Fatalf("got %d messages, %v", len(got), err)
			}
		}
	}
	stop()
	check(b, <-ended)
	slices.Sort(delays)
	b.ReportMetric(delays[len(delays)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(delays[len(delays)*99/100].Seconds()*1000, "p99-ms")
}

// held reports the time of a flush for one tenant's row, while another tenant's many rows wait for room.
func (s *bench) held(b *testing.B) {
	queue := s.newQueue(b, vowq.Settings{GroupMaxMessages: 1})
	flush := func() {
		if err := s.box.Flush(b.Context(), s.client); vowq.FullGroup(err) != "large" {
			b.Fatalf("got %v, want a full group", err)
		}
	}
	s.commit(b, queue, "large", 1+heldRows)
	flush()
	tenant := 0
	for b.Loop() {
		for range timedCommits {
			b.StopTimer()
			tenant++
			s.commit(b, queue, fmt.Sprint(tenant), 1)
			b.StartTimer()
			flush()
		}
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(tenant), "ms/flush")
	execute(b, s.db, "DELETE FROM outbox")
}
