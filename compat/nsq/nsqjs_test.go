package nsq_test

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/vowq/vowq/compat/harness"
)

func TestNSQJSOverEveryTransport(t *testing.T) {
	t.Parallel()
	cert, key := certificate(t)
	b := harness.Start(t, "--nsq-tls-cert", cert, "--nsq-tls-key", key)
	for topic, options := range map[string]string{
		"plain": `{}`, "snappy": `{"snappy":true}`, "deflate": `{"deflate":true}`,
		"tls-deflate": `{"tls":true,"tlsVerification":false,"deflate":true}`,
	} {
		t.Run(topic, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			node := exec.CommandContext(ctx, "node", "js/roundtrip.js", b.NSQTCP, b.NSQHTTP, topic, options)
			node.Stderr = os.Stderr
			lines := bufio.NewScanner(must(node.StdoutPipe()))
			check(node.Start())
			defer func() {
				cancel()
				_ = node.Wait() // it was killed
			}()
			var finished []string
			for lines.Scan() && lines.Text() != "done" {
				finished = append(finished, lines.Text())
			}
			slices.Sort(finished)
			if got := strings.Join(finished, ", "); got != "deferred 1, one 1, requeued 2, touched 1" {
				t.Fatalf("nsqjs finished: %s", got)
			}
			awaitQueue(t, native(t, b, "").Queue(topic+":js"), isEmpty)
		})
	}
}
