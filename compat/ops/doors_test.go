package ops_test

import (
	"bufio"
	"context"
	"net/http"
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

// launch runs vowq until it greets, and returns what it said until then or until it gave up.
func launch(t *testing.T, env []string, args ...string) (said string, serves bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	cmd := exec.CommandContext(ctx, harness.Binary(t), args...)
	cmd.Env = slices.Concat(harness.Environment(), []string{"VOWQ_DATA=" + t.TempDir()}, env)
	output := must(cmd.StdoutPipe())
	cmd.Stderr = cmd.Stdout
	must(0, cmd.Start())
	t.Cleanup(func() {
		cancel()
		_ = cmd.Wait() // it was killed, or had given up
	})
	for lines := bufio.NewScanner(output); !serves && lines.Scan(); {
		said, serves = said+lines.Text()+"\n", strings.HasPrefix(lines.Text(), "Try:")
	}
	return said, serves
}

func mustRefuse(t *testing.T, want string, env []string, args ...string) {
	t.Helper()
	if said, serves := launch(t, env, args...); serves || !regexp.MustCompile(want).MatchString(said) || strings.Contains(said, "hush") {
		t.Errorf("%q with %q says %q, want a refusal with %q", args, env, said, want)
	}
}

// mustServe returns the URL of the main port.
func mustServe(t *testing.T, env []string, args ...string) string {
	t.Helper()
	said, serves := launch(t, env, args...)
	if !serves {
		t.Fatalf("%q with %q says %s", args, env, said)
	}
	return regexp.MustCompile(`\n  http +(\S+)`).FindStringSubmatch(said)[1]
}

func onFreePorts(args ...string) []string {
	return append([]string{"serve", "--http", "127.0.0.1:0", "--nsq-tcp", "off", "--nsq-http", "off"}, args...)
}

func statusOf(url, host, key string) int {
	r := must(http.NewRequest(http.MethodGet, url+"/v1/queues", nil))
	r.Host = host
	r.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultClient.Do(r)
	must(0, err)
	defer response.Body.Close()
	return response.StatusCode
}

func repositoryFile(name string) string {
	return string(must(os.ReadFile(filepath.Join("..", "..", name))))
}

func fileWith(t *testing.T, text string, mode os.FileMode) string {
	name := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(name, []byte(text), mode))
	must(0, os.Chmod(name, mode)) // whatever the umask
	return name
}

func TestTheImageOpensNothingUnasked(t *testing.T) {
	var image []string
	for _, line := range regexp.MustCompile(`(?m)^ENV (.*)`).FindAllStringSubmatch(repositoryFile("Dockerfile"), -1) {
		image = append(image, strings.Fields(line[1])...)
	}
	image = slices.DeleteFunc(image, func(entry string) bool { return strings.HasPrefix(entry, "VOWQ_DATA=") }) // no path of this machine
	mustRefuse(t, `--http 0\.0\.0\.0:9324 .*--key.*--open`, image, "serve")
	mustRefuse(t, `--nsq-tcp 0\.0\.0\.0:4150 `, image, "serve", "--http", "127.0.0.1:0")
	mustRefuse(t, `--nsq-http 0\.0\.0\.0:4151 `, image, "serve", "--http", "127.0.0.1:0", "--nsq-tcp", "off")

	nsqd := []string{"nsqd", "--tcp-address", "0.0.0.0:0", "--http-address", "0.0.0.0:0"}
	mustRefuse(t, `--http .*--key.*--open`, image, append(nsqd, "--http", "0.0.0.0:0")...)
	file := fileWith(t, "http = '127.0.0.1:0'\nnsq_tcp = 'off'\nnsq_http = 'off'", 0o600)
	for _, args := range [][]string{nsqd, {"serve", "--config", file}} {
		if url := mustServe(t, image, args...); !strings.HasPrefix(url, "http://127.0.0.1:") {
			t.Errorf("%q serves at %s", args, url)
		}
	}
}

// An image from scratch has no authorities of its own.
func TestTheImageHasPublicRootsWhereGoLooks(t *testing.T) {
	copied := regexp.MustCompile(`(?s)FROM scratch.*COPY --from=build /etc/ssl/certs/ca-certificates.crt (\S+)`).FindStringSubmatch(repositoryFile("Dockerfile"))
	root := strings.TrimSpace(string(must(exec.Command("go", "env", "GOROOT").Output())))
	places := string(must(os.ReadFile(filepath.Join(root, "src/crypto/x509/root_linux.go"))))
	if copied == nil || !strings.Contains(places, `"`+copied[1]+`"`) {
		t.Errorf("the image has its roots at %q", copied)
	}
}

func TestOpenAndAllowHostAreVariablesToo(t *testing.T) {
	url := mustServe(t, []string{"VOWQ_OPEN=true", "VOWQ_ALLOW_HOST=a.example, b.example"}, onFreePorts("--nsq-tcp", "0.0.0.0:0")...)
	for host, want := range map[string]int{"a.example": 200, "b.example": 200, "c.example": 403} {
		if got := statusOf(url, host, ""); got != want {
			t.Errorf("%s gets %d, want %d", host, got, want)
		}
	}
}

func TestAClientsKeyIsNotTheBrokers(t *testing.T) {
	client := []string{"VOWQ_KEY=mailer:hush"}
	mustRefuse(t, "VOWQ_KEY.*VOWQ_ADMIN_KEY", client, onFreePorts()...)
	mustRefuse(t, "VOWQ_KEY.*VOWQ_ADMIN_KEY", client, onFreePorts("--open")...)
	mustRefuse(t, "VOWQ_KEY.*VOWQ_ADMIN_KEY", client, "nsqd", "--tcp-address=", "--http-address=")
	mustRefuse(t, "VOWQ_ADMIN_KEY", []string{"VOWQ_ADMIN_KEY=hush"}, onFreePorts()...)

	for _, url := range []string{
		mustServe(t, append(client, "VOWQ_ADMIN_KEY=root:hush"), onFreePorts()...),
		mustServe(t, client, onFreePorts("--config", fileWith(t, "[keys.root]\nsecret = 'hush'\nsee = '*'", 0o600))...),
	} {
		if root, mailer := statusOf(url, "", "root:hush"), statusOf(url, "", "mailer:hush"); root != 200 || mailer != 401 {
			t.Errorf("the broker's key gets %d, and the client's %d", root, mailer)
		}
	}
}

func TestAPeerSecretThatAnyoneCanReadIsRefused(t *testing.T) {
	secret := fileWith(t, strings.Repeat("hush", 8), 0o644)
	node := onFreePorts("--node", "a", "--peers", "a="+harness.Address(t), "--peer-secret-file", secret)
	mustRefuse(t, regexp.QuoteMeta("chmod 600 "+secret), nil, node...)
	must(0, os.Chmod(secret, 0o640))
	mustServe(t, nil, node...)
}

func TestKeysThatAnyoneCanReadAreNamed(t *testing.T) {
	for _, mode := range []os.FileMode{0o644, 0o600} {
		keys, secret := fileWith(t, "a:hush", mode), fileWith(t, "hush", mode)
		config := fileWith(t, "[keys.b]\nsecret = 'hush'\n[keys.c]\nsecret_file = '"+secret+"'", mode)
		said, serves := launch(t, nil, onFreePorts("--key-file", keys, "--config", config)...)
		for _, file := range []string{keys, secret, config} {
			if !serves || strings.Contains(said, "chmod 600 "+file) != (mode == 0o644) {
				t.Errorf("with %s at %v it says %s", file, mode, said)
			}
		}
	}
}

func TestNoEmptyBrokerStartsInThePlaceOfAnNSQD(t *testing.T) {
	harness.Binary(t) // built from the checkout, before leaving it
	old := nsqdDirectory(t)
	t.Chdir(old)
	nsqd, noData := []string{"nsqd", "--tcp-address=", "--http-address="}, []string{"VOWQ_DATA="}
	advice := regexp.QuoteMeta("vowq import nsqd " + old)
	mustRefuse(t, advice, nil, append(nsqd, "--data-path", old)...)
	mustRefuse(t, advice, nil, onFreePorts("--data", old)...)
	mustRefuse(t, advice, []string{"VOWQ_DATA=" + old}, nsqd...)
	mustRefuse(t, `vowq import nsqd \. `, noData, nsqd...)

	mustServe(t, nil, nsqd...) // in a directory that was chosen
	run(t, exec.Command(harness.Binary(t), "import", "nsqd", ".", "--data", "vowq-data"))
	mustServe(t, noData, nsqd...)
}

func TestComposesSecretIsForTheContainersAlone(t *testing.T) {
	compose, dir := repositoryFile("deploy/compose/three-nodes.yml"), t.TempDir()
	recipe := regexp.MustCompile(`(?m)^#   (.*)`).FindAllStringSubmatch(compose, -1)
	secret := filepath.Join(dir, "deploy/compose", regexp.MustCompile(`file: (\S+)`).FindStringSubmatch(compose)[1])
	for _, umask := range []string{"022", "077"} {
		must(0, os.RemoveAll(filepath.Join(dir, "deploy")))
		for _, step := range recipe[:len(recipe)-1] { // the last starts the containers
			cmd := exec.Command("sh", "-c", "umask "+umask+"; openssl() { echo secret; }; "+step[1])
			cmd.Dir = dir
			run(t, cmd)
		}
		if file, parent := must(os.Stat(secret)).Mode().Perm(), must(os.Stat(filepath.Dir(secret))).Mode().Perm(); file != 0o644 || parent != 0o700 {
			t.Errorf("with umask %s the secret is %v, in a directory that is %v", umask, file, parent)
		}
	}
}

func TestSIGHUPIsLoggedAndEndsNothing(t *testing.T) {
	b := harness.Start(t)
	vowq(t, b, "queue", "create", "q")
	for sent := 1; sent <= 2; sent++ {
		b.Signal(syscall.SIGHUP)
		until(func() bool {
			call(t, "POST", b.URL+"/v1/queues/q/messages", "still served")
			return strings.Count(b.Log(), "msg=reloaded") == sent
		})
	}
	b.Stop()
}

func TestTheBrokerOutlivesTheReaderOfItsOutput(t *testing.T) {
	reader, writer, err := os.Pipe()
	must(0, err)
	must(0, reader.Close())
	defer writer.Close()
	address := harness.Address(t)
	cmd := exec.CommandContext(t.Context(), harness.Binary(t), onFreePorts("--http", address, "--data", t.TempDir())...)
	cmd.Env, cmd.Stdout, cmd.Stderr = harness.Environment(), writer, writer
	must(0, cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	until(func() bool {
		response, err := http.Get("http://" + address + "/readyz")
		return len(exited) > 0 || err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	// It writes its greeting before it heeds a stop.
	_ = cmd.Process.Signal(syscall.SIGTERM) // if it has exited, the next line says how
	if err := <-exited; err != nil {
		t.Fatal(err)
	}
}

func TestTheUnitNeverGivesUp(t *testing.T) {
	unit, service, _ := strings.Cut(repositoryFile("deploy/debian/vowq.service"), "[Service]")
	if !strings.Contains(unit, "\nStartLimitIntervalSec=0\n") || !strings.Contains(service, "\nRestart=always\n") {
		t.Error("systemd would leave the broker down after a signal that it deems clean, or after five quick failures")
	}
}
