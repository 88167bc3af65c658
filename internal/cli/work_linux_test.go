package cli

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/vowq/vowq"
	"github.com/vowq/vowq/vowqtest"
)

func TestAProgramDiesWithItsWorker(t *testing.T) {
	broker := vowqtest.New(t)
	if _, err := broker.Queue("jobs", vowq.Settings{}).Send(t.Context(), vowq.Message{}); err != nil {
		t.Fatal(err)
	}
	output, end, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	script := "echo started; for i in $(seq 60); do sleep 1; done; echo orphan"
	worker := exec.CommandContext(t.Context(), "vowq", "work", "jobs", "--url", broker.URL, "--", "sh", "-c", script)
	worker.Stdout = end
	err = worker.Start()
	if _ = end.Close(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(output)
	_, err = lines.ReadString('\n')
	if _, _ = worker.Process.Kill(), worker.Wait(); err != nil {
		t.Fatalf("the program did not start: %v", err)
	}
	if rest, err := io.ReadAll(lines); err != nil || len(rest) > 0 {
		t.Errorf("the program went on without its worker: %q (%v)", rest, err)
	}
}
