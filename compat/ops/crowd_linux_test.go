package ops_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vowq/vowq/compat/harness"
)

func TestTenThousandQueuesEachWithAnIdlePoll(t *testing.T) {
	const count = 10_000
	var declared strings.Builder
	for i := range count {
		fmt.Fprintf(&declared, "[queues.q%d]\n", i)
	}
	file := filepath.Join(t.TempDir(), "vowq.toml")
	must(0, os.WriteFile(file, []byte(declared.String()), 0o600))
	b := harness.Start(t, "--config", file)
	polls := make([]net.Conn, count)
	for i := range polls {
		polls[i] = poll(t, b, fmt.Sprint("q", i))
	}
	awaitReceivers(t, b, fmt.Sprint("q", count-1))
	for i := 0; i < count; i += 100 {
		call(t, "POST", fmt.Sprint(b.URL, "/v1/queues/q", i, "/messages"), fmt.Sprint("for ", i))
		if answer := answerTo(polls[i]); !strings.Contains(answer, fmt.Sprint("for ", i)) {
			t.Fatalf("poll %d got %s", i, answer)
		}
	}
	b.Stop()
}

func TestMoreConnectionsThanDescriptorsAreRefusedWhileOthersGoOn(t *testing.T) {
	b := harness.StartUnder(t, []string{"prlimit", "--nofile=256"})
	call(t, "PUT", b.URL+"/v1/queues/q", "") // its connection stays open
	var crowd []net.Conn
	for range 400 {
		conn := must(net.Dial("tcp", b.NSQTCP))
		defer conn.Close()
		crowd = append(crowd, conn)
	}
	if _, err := crowd[len(crowd)-1].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the last connection got %v", err)
	}
	for range 40 { // enough to need new segments
		call(t, "POST", b.URL+"/v1/queues/q/messages", strings.Repeat("x", 1<<20))
	}
	for _, conn := range crowd {
		conn.Close()
	}
	until(func() bool { return strings.Contains(call(t, "GET", b.URL+"/metrics", ""), "vowq_connections 1\n") })
	vowq(t, b, "queue", "purge", "q")
	b.Stop()
}
