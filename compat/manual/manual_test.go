//go:build linux

// Package manual types the commands of the README and of the pages under docs/
// in reading order, as a new user would. docs/testing.md explains the marks.
package manual

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/vowq/vowq/compat/harness"
)

const (
	checkout = "../.."
	// isolatedVariable tells the test's second process that it is inside the namespace.
	isolatedVariable = "VOWQ_MANUAL_ISOLATED"
)

// TestMain runs the tests again in a network namespace of their own. There the
// pages' fixed ports are free, and no command can reach anything but the
// brokers that the test started.
func TestMain(m *testing.M) {
	if os.Getenv(isolatedVariable) != "" {
		mustRun(exec.Command("ip", "link", "set", "lo", "up"))
		os.Exit(m.Run())
	}
	// This downloads the modules that the pages compile, while there is a network.
	mustRun(exec.Command("go", "-C", checkout, "list", "-deps", "./cmd/vowq", "./examples/shop"))

	tests := exec.Command(os.Args[0], os.Args[1:]...)
	tests.Env, tests.Stdout = append(os.Environ(), isolatedVariable+"=1"), os.Stdout
	tests.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	mustRun(tests)
}

func mustRun(cmd *exec.Cmd) {
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", cmd, err)
		os.Exit(1)
	}
}

func TestTheManualAsTyped(t *testing.T) {
	r := newReader(t)
	copyCheckout(t, r.dir)
	for _, name := range readingOrder(t) {
		page, err := os.ReadFile(filepath.Join(checkout, name))
		if err == nil {
			err = r.follow(page)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestABrokenPageFails(t *testing.T) {
	shell := func(script string) string { return "```sh\n" + script + "\n```\n" }
	for _, c := range []struct{ name, page, want string }{
		{"a failing command", shell("true\nfalse\ntrue"), "line 3: false\nit failed"},
		{"a failure in a pipe", shell("false | cat"), "it failed"},
		{"a variable that was never set", shell("echo $NEVER_SET"), "unbound variable"},
		{"other output", shell("echo a | cat # shows b"), `did not show "b"`},
		{"no output", shell("true # shows b"), `did not show "b"`},
		{"a hang", shell("sleep 60"), "it hangs"},
		{"a silent worker", "<!-- test: interrupt -->\n" + shell("sleep 60"), "it hangs"},
		{"a broker that exits", "<!-- test: serve -->\n" + shell("false"), "it ended early"},
		{"a block in a list", "- a\n  ```sh\n  false\n  ```\n", "it failed"},
		{"an indented command", "a\n\n    vowq top\n", "neither run nor marked"},
		{"a block with no language", "```\nvowq top\n```\n", "neither run nor marked"},
		{"a skip with no reason", "<!-- test: skip -->\n" + shell("true"), "not a valid mark"},
		{"a mark for no command", "<!-- test: serve `vowq` -->\n" + shell("true"), "no command begins"},
		{"a mark for no block", "<!-- test: serve -->\ntext\n", "before no shell block"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newReader(t)
			if c.want == "it hangs" {
				r.timeout = 100 * time.Millisecond
			}
			if err := r.follow([]byte(c.page)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

// readingOrder is the README, and then the pages in the order of its table.
func readingOrder(t *testing.T) []string {
	readme, err := os.ReadFile(filepath.Join(checkout, "README.md"))
	must(t, err)
	_, table, _ := strings.Cut(string(readme), "\n## Manual\n")
	order := append([]string{"README.md"}, regexp.MustCompile(`docs/[\w-]+\.md`).FindAllString(table, -1)...)
	pages, err := fs.Glob(os.DirFS(checkout), "docs/*.md")
	must(t, err)
	for _, page := range pages {
		if !slices.Contains(order, page) {
			t.Errorf("%s is not in the README's table", page)
		}
	}
	return order
}

func newReader(t *testing.T) *reader {
	bin, config := t.TempDir(), t.TempDir()
	must(t, os.Symlink(harness.Tool(t, "aws", "bin", "aws"), filepath.Join(bin, "aws")))
	// Without fail-with-body, curl exits with 0 when the answer is an error.
	must(t, os.WriteFile(filepath.Join(config, ".curlrc"), []byte("fail-with-body\nno-progress-meter\n"), 0o600))
	env := slices.DeleteFunc(harness.Environment(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return strings.HasPrefix(name, "AWS_") || strings.HasSuffix(name, "_PROXY")
	})
	env = append(env, "PATH="+bin+":"+os.Getenv("PATH"), "GOBIN="+bin, "GOPROXY=off", "CURL_HOME="+config,
		"AWS_CONFIG_FILE="+os.DevNull, "AWS_SHARED_CREDENTIALS_FILE="+os.DevNull, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=unset", "AWS_SECRET_ACCESS_KEY=unset",
		"AWS_ENDPOINT_URL=http://127.0.0.1:1") // a closed port, so a page that names no endpoint fails
	r := &reader{dir: t.TempDir(), logs: t.TempDir(), env: env, timeout: commandTimeout}
	t.Cleanup(r.close)
	return r
}

// copyCheckout gives the reader a checkout to leave files in.
func copyCheckout(t *testing.T, dir string) {
	names, err := exec.Command("git", "-C", checkout, "ls-files", "-z", "--cached", "--others", "--exclude-standard").Output()
	must(t, err)
	for name := range strings.SplitSeq(strings.TrimSuffix(string(names), "\x00"), "\x00") {
		info, err := os.Stat(filepath.Join(checkout, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue // deleted, and not yet committed
		}
		must(t, err)
		content, err := os.ReadFile(filepath.Join(checkout, name))
		must(t, err)
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), content, info.Mode()))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
