package history

import (
	"bytes"
	"io"
	"log/slog"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/vfs"
)

type noFiles struct{}

func (noFiles) List() []vfs.Entry                         { return nil }
func (noFiles) Write(string, func(io.Writer) error) error { return io.ErrShortWrite }
func (noFiles) Remove(...string) error                    { return nil }

var sample = Entry{
	Finish: queue.Finish{
		Queue: 1, Entry: 300, Outcome: "deleted", FinishedAt: time.Unix(90, 1), Clock: 5e9 + 1, ID: 77,
		WithBody: true, Priority: -2, Attempts: 2,
		ArrivedAt: time.Unix(99, 2), LastError: "no", Source: "mail", Result: "yes",
		Tries: []queue.Try{{Attempt: 1, Started: time.Unix(80, 3), Took: time.Second, Ending: "released", Worker: "w", Error: "no"}},
	},
	Key: "k", Group: "g", Unique: "u", SentAt: time.Unix(70, 4), Body: []byte("body"),
	System:     []queue.Attribute{{Name: "trace", Value: []byte("t")}, {Name: ReplayOf, Value: []byte("5")}},
	Attributes: []queue.Attribute{{Name: "a", Type: "Binary", Value: []byte{0}}},
}

func rowOf(e *Entry) *row {
	m := queue.Message{Key: e.Key, Group: e.Group, Unique: e.Unique, SentAt: e.SentAt, Body: e.Body, System: e.System, Attributes: e.Attributes}
	r := &row{number: e.Entry, drift: driftOf(&e.Finish), finishedAt: e.FinishedAt.UnixNano(), id: e.ID, details: appendDetails(nil, &e.Finish), form: withoutBody}
	if r.content = appendContent(nil, &m, e.WithBody); e.WithBody {
		r.form = withBody
	}
	return r
}

func TestAnEntryKeepsItsFields(t *testing.T) {
	bare := sample
	bare.WithBody = false
	wantBare := bare
	wantBare.Body, wantBare.Attributes, wantBare.System = nil, nil, sample.System[1:]
	for _, c := range [][2]Entry{{sample, sample}, {bare, wantBare}} {
		rows, err := appendRows(nil, rowOf(&c[0]).appendTo(nil))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := rows[0].entry(1); err != nil || !reflect.DeepEqual(got, c[1]) {
			t.Errorf("got %+v and %v, want %+v", got, err, c[1])
		}
	}
}

func TestMemoryIsBoundedWithoutCheckpoints(t *testing.T) {
	k := Open(Home{Files: noFiles{}, Logger: slog.New(slog.DiscardHandler)})
	k.maxUnsaved = 256 << 10
	f, kept := sample.Finish, uint64(0)
	for f.Entry = 1; f.Entry <= 100_000; f.Entry++ {
		k.Finished(&f)
		if f.Entry%1000 != 0 {
			continue
		}
		held := len(k.unsaved[1].rows)
		for _, b := range k.unsaved[1].closed {
			held += len(b.memory.rows)
		}
		if kept = f.Entry; held > k.maxUnsaved {
			t.Fatalf("%d entries take %d bytes", f.Entry, held)
		}
	}
	page, err := k.View(queue.History{Queue: 1, From: 1, Next: f.Entry, Keep: time.Hour, MaxBytes: 1 << 30}, f.Clock).Search(Query{})
	if err != nil || len(page.Entries) != stepEntries || page.Entries[0].Entry != kept {
		t.Fatalf("the newest entries are not kept: %d of them, and %v", len(page.Entries), err)
	}
}

func FuzzRows(f *testing.F) {
	f.Add(rowOf(&sample).appendTo(nil))
	f.Fuzz(func(t *testing.T, block []byte) {
		rows, _ := appendRows(nil, block)
		for _, r := range rows {
			r.appendTerms(nil)
			want, wantErr := r.entry(1)
			again, err := appendRows(nil, r.appendTo(nil))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := again[0].entry(1); (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
				t.Fatalf("a copy of %+v is %+v", want, got)
			}
		}
	})
}

func FuzzDirectory(f *testing.F) {
	w := fileWriter{to: new(bytes.Buffer), file: &file{through: 3}}
	w.add(rowOf(&sample))
	w.endSection(1)
	f.Add(w.file.encodeDirectory(), uint32(w.file.size))
	f.Fuzz(func(t *testing.T, directory []byte, end uint32) {
		var got file
		if got.decodeDirectory(directory, int64(end)) != nil {
			return
		}
		for _, s := range got.sections {
			parts := slices.Clone(s.buckets)
			for _, b := range s.blocks {
				parts = append(parts, b.extent)
			}
			for _, e := range parts {
				if e.offset < 0 || e.size < 0 || e.offset+e.size > int64(end) {
					t.Fatalf("%+v lies outside %d bytes", e, end)
				}
			}
		}
	})
}
