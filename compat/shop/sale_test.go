// Package shop_test plays the sale of examples/shop. It asserts what must hold on
// a machine of any speed, and so neither the peak's height nor the drain's length.
package shop_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

var names = []string{
	"broker_kills", "drain_seconds", "duplicate_emails", "emails", "failed_checkouts",
	"missing_emails", "orders", "peak_backlog", "worker_kills",
}

func TestSale(t *testing.T) {
	program := filepath.Join(t.TempDir(), "shop")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", program, "./examples/shop")
	build.Dir = filepath.Join("..", "..")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the shop: %v\n%s", err, output)
	}

	t.Run("every defence", func(t *testing.T) {
		t.Parallel()
		got := play(t, program, "--speed", "10")
		if got["orders"] < 6000 || got["emails"] != got["orders"] || got["broker_kills"] < 1 || got["worker_kills"] < 3 {
			t.Errorf("too few orders, emails or kills: %v", got)
		}
		onlyPrice(t, got, "")
	})
	t.Run("--push", func(t *testing.T) {
		t.Parallel()
		got := play(t, program, "--push", "--speed", "20")
		if got["orders"] < 6000 || got["emails"] != got["orders"] {
			t.Errorf("too few orders or emails: %v", got)
		}
		onlyPrice(t, got, "")
	})
	for flag, price := range map[string]string{
		"--inline":          "failed_checkouts",
		"--delete-first":    "missing_emails",
		"--no-table":        "duplicate_emails",
		"--no-provider-key": "duplicate_emails",
	} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			onlyPrice(t, play(t, program, flag, "--speed", "20"), price)
		})
	}
	t.Run("Ctrl-C", func(t *testing.T) { interrupt(t, program) })
}

// command checks, when the test ends, that the sale has left nothing behind.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(os.Environ(), "TMPDIR="+dir, "VOWQ_KEY=meant:for-another-broker")
	cmd.Stderr = t.Output()
	t.Cleanup(func() {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v (%v)", left, err)
		}
		// Each of its processes has the directory in its environment.
		environments, _ := filepath.Glob("/proc/[0-9]*/environ") // the pattern is sound
		for _, path := range environments {
			if environment, _ := os.ReadFile(path); strings.Contains(string(environment), dir+"\x00") {
				t.Errorf("a process is left behind: %s", filepath.Dir(path))
			}
		}
	})
	return cmd
}

func play(t *testing.T, program string, flags ...string) (figures map[string]float64) {
	output, err := command(t, program, append(flags, "--json")...).Output()
	if err == nil {
		err = json.Unmarshal(output, &figures)
	}
	if err != nil || !slices.Equal(slices.Sorted(maps.Keys(figures)), names) {
		t.Fatalf("the sale printed %q (%v)", output, err)
	}
	t.Logf("%s", output)
	return figures
}

func onlyPrice(t *testing.T, figures map[string]float64, price string) {
	for _, name := range []string{"failed_checkouts", "missing_emails", "duplicate_emails"} {
		if (figures[name] > 0) != (name == price) {
			t.Errorf("%s is %v", name, figures[name])
		}
	}
}

func interrupt(t *testing.T, program string) {
	cmd := command(t, program)
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	console := regexp.MustCompile(`(http://\S+)/console/`)
	var broker string
	for lines := bufio.NewScanner(stdout); broker == "" && lines.Scan(); {
		if match := console.FindStringSubmatch(lines.Text()); match != nil {
			broker = match[1]
		}
	}
	if response, err := http.Get(broker + "/v1/queues/emails"); err != nil {
		t.Errorf("no broker at the address that the sale printed: %v", err)
	} else if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
		t.Errorf("the broker answered %s", response.Status)
	}

	if err := cmd.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	if exit, ok := errors.AsType[*exec.ExitError](cmd.Wait()); !ok || exit.ExitCode() != 1 {
		t.Errorf("got %v, want exit status 1", exit)
	}
}
