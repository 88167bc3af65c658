package ops_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/vowq/vowq/compat/harness"
)

func TestABadFileChangesNothingAndAGoodOneNamesWhatNeedsARestart(t *testing.T) {
	dir := t.TempDir()
	config, secret := filepath.Join(dir, "vowq.toml"), filepath.Join(dir, "shop.secret")
	key := fmt.Sprintf("[keys.shop]\nsecret_file = %q\nadmin = ['*']\n", secret)
	write := func(configText, secretText string) {
		must(0, os.WriteFile(config, []byte(configText), 0o600))
		must(0, os.WriteFile(secret, []byte(secretText), 0o600))
	}
	write(key+"[queues.q]\nrate = 100\n", "hush-old\n")
	b := harness.Start(t, "--config", config, "--aws-region", "eu-west-1")
	get := func(token, path string) string {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, b.URL+path, nil))
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		must(0, err)
		defer response.Body.Close()
		return string(must(io.ReadAll(response.Body)))
	}
	reload := func() string {
		before := len(b.Log())
		b.Signal(syscall.SIGHUP)
		until(func() bool {
			return regexp.MustCompile(`(reloaded|reload is refused).*\n`).MatchString(b.Log()[before:])
		})
		return b.Log()[before:]
	}
	wantRefused := func(cause string) {
		t.Helper()
		if logged := reload(); !strings.Contains(logged, "nothing has changed") || !strings.Contains(logged, cause) {
			t.Errorf("want %q, got %s", cause, logged)
		}
		if got := get("shop:hush-old", "/v1/queues/q") + get("", "/v1/queues"); !strings.Contains(got, `"rate":100,`) || !strings.Contains(got, "unauthenticated") {
			t.Errorf("after %q: %s", cause, got)
		}
	}
	next := key + "[queues.q]\nrate = 200\n"
	for _, bad := range [][3]string{
		{"", "hush-new\n", "vowq.toml is empty"},
		{"# all of it commented out\n", "hush-new\n", "open the broker"},
		{next[:len(next)-2], "hush-new\n", "vowq.toml ends in the middle of a line"},
		{next, "hush-n", "shop.secret ends in the middle of a line"},
		{next, "", "a secret in the file is empty"},
		{next + "[queues\n", "hush-new\n", "vowq.toml:6"},
		{next + "dead_letter = 'missing'\n", "hush-new\n", "does not exist"},
		{"tls_cert = '" + secret + "'\ntls_key = '" + secret + "'\n" + next, "hush-new\n", "PEM"},
	} {
		write(bad[0], bad[1])
		wantRefused(bad[2])
	}
	must(0, os.Remove(config))
	wantRefused("no such file")

	// The command line still wins over the file.
	write("aws_region = 'us-west-2'\naws_account = '123456789012'\nnsq_max_rdy_count = 9\n"+next, "hush-new\n")
	got := reload() + get("shop:hush-new", "/metrics")
	for _, want := range []string{`options="--aws-account --nsq-max-rdy-count"`, `changed="rate 100 -> 200"`, "vowq_options_awaiting_restart 2"} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in %s", want, got)
		}
	}
	if b.Stop(); strings.Contains(b.Log(), "hush") {
		t.Errorf("a secret is logged: %s", b.Log())
	}
}

func TestNSQDReloadsItsKeysAndLogLevel(t *testing.T) {
	keys, address := fileWith(t, "ops:hush-old\n", 0o600), harness.Address(t)
	config, log := fileWith(t, "log_level = 'warn'\n", 0o600), must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	nsqd := exec.Command(harness.Binary(t), "nsqd", "-config", config, "-data-path", t.TempDir(), "-key-file", keys,
		"-http", address, "-tcp-address=127.0.0.1:0", "-http-address=127.0.0.1:0")
	nsqd.Env, nsqd.Stdout, nsqd.Stderr = harness.Environment(), log, log
	must(0, nsqd.Start())
	defer func() {
		must(0, nsqd.Process.Kill())
		_ = nsqd.Wait() // it was killed
	}()
	said := func() string { return string(must(os.ReadFile(log.Name()))) }
	until(func() bool { return strings.Contains(said(), "Try:") })

	must(0, os.WriteFile(keys, []byte("ops:hush-new\n"), 0o600))
	must(0, os.WriteFile(config, []byte("log_level = 'info'\nmax_rdy_count = 9\n"), 0o600))
	must(0, nsqd.Process.Signal(syscall.SIGHUP))
	until(func() bool { return strings.Contains(said(), "msg=reloaded") }) // which the old level would hide
	for _, want := range []string{"options=--nsq-max-rdy-count\n", "access_key=ops changed=secrets"} {
		if !strings.Contains(said(), want) {
			t.Errorf("%s is not in %s", want, said())
		}
	}
	url := "http://" + address
	if old, next := statusOf(url, address, "ops:hush-old"), statusOf(url, address, "ops:hush-new"); old != 401 || next != 200 {
		t.Errorf("the old secret gets %d, and the new one %d", old, next)
	}
}
