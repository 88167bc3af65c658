package nsqimport

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/gofrs/flock"

	"github.com/vowq/vowq/internal/broker"
	"github.com/vowq/vowq/internal/broker/brokertest"
	"github.com/vowq/vowq/internal/queue"
	"github.com/vowq/vowq/internal/store"
	"github.com/vowq/vowq/internal/vfs"
)

var sentAt = time.Unix(1_600_000_000, 1)

// oneRecord is the size of a record with a body of one byte.
const oneRecord = headerSize + 1

// records have been tried twice each.
func records(bodies ...string) string {
	var file []byte
	for _, body := range bodies {
		file = binary.BigEndian.AppendUint32(file, uint32(headerSize-lengthSize+len(body)))
		file = binary.BigEndian.AppendUint64(file, uint64(sentAt.UnixNano()))
		file = append(file, "\x00\x020123456789abcdef"+body...)
	}
	return string(file)
}

func metaFile(depth, readFile, readOffset, writeFile, writeOffset int) string {
	return fmt.Sprintf("%d\n%d,%d\n%d,%d\n", depth, readFile, readOffset, writeFile, writeOffset)
}

// A directory maps names to contents.
type directory map[string]string

const (
	listFile                = "nsqd.dat"
	channelMeta             = "t:a.b.diskqueue.meta.dat"
	first, middle, lastFile = "t:a.b.diskqueue.000001.dat", "t:a.b.diskqueue.000002.dat", "t:a.b.diskqueue.000003.dat"
)

// sound has consumed x and y of the channel a.b, which still holds 1 to 5.
func sound() directory {
	return directory{
		listFile: `{"topics":[{"name":"t","channels":[{"name":"a.b"},{"name":"idle","paused":true}]},
			{"name":"paused","paused":true,"channels":null}],"version":"1.3.0"}`,
		"t:a.b.diskqueue.000000.dat": records("x"),
		first:                        records("y", "1"),
		middle:                       records("2", "3"),
		lastFile:                     records("4", "5"),
		channelMeta:                  metaFile(5, 1, oneRecord, 3, 2*oneRecord),
		"t.diskqueue.000000.dat":     records("T"),
		"t.diskqueue.meta.dat":       metaFile(1, 0, 0, 1, 0),
		"t:idle.diskqueue.meta.dat":  metaFile(0, 7, 0, 7, 0),
		"nsqd.dat.123.tmp":           "left over",
	}
}

func (d directory) files() fstest.MapFS {
	files := fstest.MapFS{}
	for name, contents := range d {
		files[name] = &fstest.MapFile{Data: []byte(contents)}
	}
	return files
}

func (d directory) importTo(b *broker.Broker) (*Report, error) {
	source, err := survey(d.files())
	if err != nil {
		return nil, err
	}
	source.chunkCount = 3
	var told int64
	report, err := source.copyTo(context.Background(), b, func(bytes int64) { told += bytes })
	if err == nil && told != source.Size() {
		err = fmt.Errorf("progress came to %d of %d bytes", told, source.Size())
	}
	return report, err
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func drain(b *broker.Broker, name string) (bodies []string) {
	for {
		got := must(b.Receive(context.Background(), name, queue.Want{Max: 1000, Visibility: time.Hour}, 0))
		if len(got) == 0 {
			return bodies
		}
		for _, d := range got {
			bodies = append(bodies, string(d.Body))
		}
	}
}

func TestASoundDirectory(t *testing.T) {
	b, dir := brokertest.New(t), sound()
	large := strings.Repeat("L", 2*queue.DefaultMessageSize)
	dir["paused.diskqueue.000000.dat"], dir["paused.diskqueue.meta.dat"] = records(large), metaFile(1, 0, 0, 0, len(records(large)))
	if got := fmt.Sprintf("%+v", *must(dir.importTo(b))); got != "{Topics:2 Channels:2 Imported:7 Earlier:0 findings:{Damage:[] Remarks:[]}}" {
		t.Fatal(got)
	}
	if d := must(b.Peek(queue.Queue, "t:a.b", queue.Ready, 0, 1))[0]; d.Attempts != 2 || !d.SentAt.Equal(sentAt) {
		t.Errorf("attempts %d, sent at %s", d.Attempts, d.SentAt)
	}
	if got := strings.Join(drain(b, "t:a.b"), ""); got != "12345T" {
		t.Errorf("the channel holds %s", got)
	}
	for name, kind := range map[string]queue.Kind{"t:idle": queue.Queue, "paused": queue.Topic} {
		if info := must(b.Info(kind, name)); !info.Settings.Paused || info.Ready != 1 || info.Settings.MaxMessageSize != queue.DefaultMessageSize {
			t.Errorf("%+v", info)
		}
	}
}

func TestWhatIsWrongIsNamedAndTheRestImported(t *testing.T) {
	const gone = "(deleted)"
	for name, test := range map[string]struct {
		changes              directory
		want, damage, remark string
	}{
		"saved on Windows":    {directory{channelMeta: "5\r\n1,31\r\n3,62\r\n", listFile: "\uFEFF" + sound()[listFile]}, "12345T", "", ""},
		"list of an old nsqd": {directory{listFile: gone, "nsqd.619.dat": sound()[listFile]}, "12345T", "", ""},
		"stale meta":          {directory{channelMeta: metaFile(1, 1, oneRecord, 1, 2*oneRecord)}, "12345T", "", ""},
		"no list":             {directory{listFile: gone}, "12345T", "", listFile},
		"no meta":             {directory{channelMeta: gone}, "xy12345T", "", channelMeta},
		"torn tail":           {directory{lastFile: records("4", "5", "6")[:3*oneRecord-1]}, "12345T", "", lastFile},
		"set aside by nsqd":   {directory{first + ".bad": "?"}, "12345T", "", first + ".bad"},
		"read file gone":      {directory{first: gone}, "2345T", "", first},
		"whole record gone":   {directory{middle: records("2")}, "1245T", "", channelMeta},
		"bad meta":            {directory{channelMeta: "5\n1;2"}, "xy12345T", channelMeta, ""},
		"middle file gone":    {directory{middle: gone}, "145T", middle, ""},
		"last file gone":      {directory{lastFile: gone}, "123T", lastFile, ""},
		"last file short":     {directory{lastFile: records("4")}, "1234T", lastFile, ""},
		"middle file short":   {directory{middle: records("2", "3")[:oneRecord+9]}, "1245T", middle, ""},
		"zeroed":              {directory{middle: records("2") + strings.Repeat("\x00", oneRecord)}, "1245T", middle, ""},
		"huge length":         {directory{middle: "\x7f" + records("2", "3")[1:]}, "145T", middle, ""},
	} {
		t.Run(name, func(t *testing.T) {
			b, dir := brokertest.New(t), sound()
			maps.Copy(dir, test.changes)
			maps.DeleteFunc(dir, func(_, contents string) bool { return contents == gone })
			report := must(dir.importTo(b))
			firstFile := func(lines []string) string {
				file, _, _ := strings.Cut(strings.Join(lines, ""), ": ")
				return file
			}
			got := strings.Join(drain(b, "t:a.b"), "")
			if got != test.want || firstFile(report.Damage) != test.damage || test.damage == "" && firstFile(report.Remarks) != test.remark {
				t.Errorf("got %s and %+v", got, report)
			}
		})
	}
}

func TestALaterImportAddsOnlyWhatIsNew(t *testing.T) {
	b, dir := brokertest.New(t), sound()
	delete(dir, middle)
	must(dir.importTo(b))
	dir = sound() // the lost file is back, and nsqd has run on
	dir[lastFile], dir[channelMeta] = records("4", "5", "6"), metaFile(5, 2, 0, 3, 3*oneRecord)
	if report := must(dir.importTo(b)); report.Imported != 3 || report.Earlier != 3 {
		t.Errorf("%+v", report)
	}
	must(directory{lastFile: records("N")}.importTo(b)) // another nsqd's
	if got := strings.Join(drain(b, "t:a.b"), ""); got != "145T236N" {
		t.Errorf("the channel holds %s", got)
	}
}

func TestAPowerCutAtAnyStepDoublesNothing(t *testing.T) {
	want := make([]string, 10)
	for i := range want {
		want[i] = strconv.Itoa(i)
	}
	dir := directory{first: records(want...)}
	for step, interrupted := 0, true; interrupted; step++ {
		disk := vfs.NewMem(uint64(step))
		b := must(broker.Alone(must(store.Open("/data", store.Options{FS: disk.Process(), SegmentSize: 256 << 10})), broker.Options{}))
		disk.FaultAt(step+1, vfs.Cut)
		_, err := dir.importTo(b)
		interrupted = err != nil
		disk.SetHook(nil)
		disk.Cut()
		_ = b.Abandon() // its disk is gone
		b = brokertest.Open(t, disk)
		must(dir.importTo(b))
		if got := drain(b, "t:a.b"); !slices.Equal(got, want) || step == 0 && !interrupted {
			t.Fatalf("a cut at step %d (%v) leaves %d messages", step, err, len(got))
		}
	}
}

func TestARefusedRunIsNotMarkedAsDone(t *testing.T) {
	b, settings := brokertest.New(t), queue.DefaultSettings()
	settings.MaxMessages = 2
	if _, _, err := b.Create(queue.Queue, "t:a.b", settings); err != nil {
		t.Fatal(err)
	}
	if _, err := sound().importTo(b); !errors.Is(err, queue.ErrFull) {
		t.Fatal(err)
	}
	must(b.Configure(queue.Queue, "t:a.b", func(s *queue.Settings) error { s.MaxMessages = 0; return nil }))
	must(sound().importTo(b))
	if got := strings.Join(drain(b, "t:a.b"), ""); got != "12345T" {
		t.Errorf("the channel holds %s", got)
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	refused := func(want string, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("got %v, want %q", err, want)
		}
	}
	_, err := Open(filepath.Join(dir, "missing"))
	refused("no such file", err)
	_, err = Open(dir)
	refused("not the data directory of an nsqd", err)
	_, err = survey(directory{listFile: "{"}.files())
	refused("nsqd.dat is damaged", err)

	if err := os.CopyFS(dir, sound().files()); err != nil {
		t.Fatal(err)
	}
	nsqd := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	must(nsqd.TryLock())
	_, err = Open(dir)
	refused("an nsqd is running", errors.Join(err, nsqd.Close()))

	source := must(Open(dir))
	defer source.Close()
	_, err = source.ImportInto(t.Context(), dir+"/.", nil)
	refused("stays as it is", err)
}

func FuzzImport(f *testing.F) {
	dir := sound()
	f.Add(dir[listFile], dir[channelMeta], dir[first], dir[lastFile])
	f.Add("{}", "0\n0,-1\n0,0", "\xff\xff\xff\xff", records(""))
	f.Fuzz(func(t *testing.T, list, meta, older, newer string) {
		dir := directory{listFile: list, channelMeta: meta, first: older, lastFile: newer}
		if _, err := survey(dir.files()); err != nil {
			return
		}
		b := brokertest.New(t)
		once, again := must(dir.importTo(b)), must(dir.importTo(b))
		stored := must(b.Info(queue.Queue, "t:a.b")).Ready
		if again.Imported != 0 || again.Earlier != once.Imported || int64(stored) != once.Imported {
			t.Fatalf("%d stored by %+v, then %+v", stored, once, again)
		}
	})
}
