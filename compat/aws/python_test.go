package aws

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/vowq/vowq/compat/harness"
)

// eachGeneration runs a test with Debian's programs, which speak the Query
// protocol, and with conda-forge's, which speak JSON.
func eachGeneration(t *testing.T, test func(t *testing.T, protocol, bin string)) {
	t.Parallel()
	for protocol, bin := range map[string]string{"query": "/usr/bin", "json": harness.Tool(t, "aws", "bin")} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			test(t, protocol, bin)
		})
	}
}

// script reads the file so that go test notices when it changes.
func script(t *testing.T, path string) string {
	t.Helper()
	_, err := os.Stat(path)
	check(t, err)
	return path
}

func TestBoto3(t *testing.T) {
	eachGeneration(t, func(t *testing.T, protocol, bin string) {
		output(t, command(t, start(t), filepath.Join(bin, "python3"), script(t, "python/every_action.py"), protocol))
	})
}

func TestCLIAcrossAKill(t *testing.T) {
	eachGeneration(t, func(t *testing.T, _, bin string) {
		b := start(t)
		var answer struct {
			QueueURL string
			Messages []struct{ Body string }
		}
		cli := func(args ...string) {
			printed := output(t, command(t, b, filepath.Join(bin, "aws"), append([]string{"--endpoint-url", b.URL, "sqs"}, args...)...))
			check(t, json.Unmarshal(printed, &answer))
		}
		cli("create-queue", "--queue-name", "orders")
		cli("send-message", "--queue-url", answer.QueueURL, "--message-body", awkward)
		b.Kill()
		b.Restart()
		cli("receive-message", "--queue-url", answer.QueueURL)
		if len(answer.Messages) != 1 || answer.Messages[0].Body != awkward {
			t.Errorf("got %+v", answer.Messages)
		}
	})
}

// Each task reports that it has begun and then waits for a byte, so the kill
// comes while one is held and most are still in the queue.
func TestCeleryFinishesItsTasksAcrossAKill(t *testing.T) {
	t.Parallel()
	const tasks, killAt = 20, 5
	b, python := start(t), harness.Tool(t, "aws", "bin", "python3")
	output(t, command(t, b, python, script(t, "python/tasks.py"), "send", fmt.Sprint(tasks)))

	worker := command(t, b, python, "python/tasks.py", "work")
	var log strings.Builder
	worker.Stderr = &log
	begun, err := worker.StdoutPipe()
	check(t, err)
	proceed, err := worker.StdinPipe()
	check(t, err)
	check(t, worker.Start())
	t.Cleanup(func() {
		if _ = worker.Wait(); t.Failed() { // the test's end has killed it
			t.Logf("the worker's log:\n%s", &log)
		}
	})

	seen := map[string]bool{}
	for lines := bufio.NewScanner(begun); len(seen) < tasks; {
		if !lines.Scan() {
			t.Fatalf("the worker ended after %d tasks", len(seen))
		}
		task, isTask := strings.CutPrefix(lines.Text(), "begun ")
		if !isTask {
			continue
		}
		if !seen[task] && len(seen) == killAt {
			b.Kill()
			b.Restart()
		}
		seen[task] = true
		_, err := proceed.Write([]byte{1})
		check(t, err)
	}
	check(t, proceed.Close()) // repeated deliveries need not wait
	awaitEmpty(t, sqs.NewFromConfig(sdkConfig(b)), "celery")
}

// awaitEmpty polls, since SQS has no way to wait for deletes.
func awaitEmpty(t *testing.T, client *sqs.Client, name string) {
	t.Helper()
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		got, err := client.GetQueueAttributes(t.Context(), &sqs.GetQueueAttributesInput{QueueUrl: &name, AttributeNames: []types.QueueAttributeName{"All"}})
		check(t, err)
		if got.Attributes["ApproximateNumberOfMessages"] == "0" && got.Attributes["ApproximateNumberOfMessagesNotVisible"] == "0" {
			return
		}
		if time.Since(began) > patience {
			t.Fatalf("queue %s still has %v", name, got.Attributes)
		}
	}
}
