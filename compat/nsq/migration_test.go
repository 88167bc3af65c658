package nsq_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/vowq/vowq/compat/harness"
)

func TestImportThenStartWithNSQDsFlags(t *testing.T) {
	t.Parallel()
	old, data := t.TempDir(), filepath.Join(t.TempDir(), "new")
	const record = "\x00\x00\x00\x21" + "\x16\x00\x00\x00\x00\x00\x00\x00" + "\x00\x03" + "0123456789abcdef" + "waiting"
	check(os.CopyFS(old, fstest.MapFS{
		"nsqd.dat":                 {Data: []byte(`{"topics":[{"name":"t","channels":[{"name":"c"}]}]}`)},
		"t:c.diskqueue.meta.dat":   {Data: []byte("2\n0,0\n0,74\n")},
		"t:c.diskqueue.000000.dat": {Data: []byte(record + record[:20])},
	}))
	for _, count := range []string{"imported 1 messages", "imported 0 messages"} {
		said, err := exec.Command(harness.Binary(t), "import", "nsqd", old, "--data", data).CombinedOutput()
		if err == nil || !strings.Contains(string(said), count) || !strings.Contains(string(said), "damaged: t:c.diskqueue.000000.dat") {
			t.Fatalf("%v\n%s", err, said)
		}
	}

	b := &harness.Broker{NSQTCP: harness.Address(t)}
	nsqd := exec.Command(harness.Binary(t), "nsqd", "-data-path", data, "-tcp-address="+b.NSQTCP, "--http-address=127.0.0.1:0", "--sync-every", "1")
	lines := bufio.NewScanner(must(nsqd.StdoutPipe()))
	check(nsqd.Start())
	defer func() {
		check(nsqd.Process.Signal(os.Interrupt))
		check(nsqd.Wait())
	}()
	for ready := false; !ready && lines.Scan(); {
		ready = strings.HasPrefix(lines.Text(), "Try:")
	}
	consume(t, b, "t", "c").expect("waiting", 4).Finish()
}
