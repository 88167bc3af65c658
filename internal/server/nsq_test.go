package server

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/vfs"
)

func fileHolding(t *testing.T, text string) string {
	name := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(name, []byte(text), 0o600))
	return name
}

func TestOnlyADeadSocketIsReplaced(t *testing.T) {
	path, file := filepath.Join(t.TempDir(), "s"), fileHolding(t, "kept")
	dead := must(net.ListenUnix("unix", &net.UnixAddr{Name: path}))
	dead.SetUnlinkOnClose(false)
	must(0, dead.Close())
	started(t, Config{NSQ: NSQConfig{TCP: path}})
	for _, taken := range []string{path, file} {
		_, err := Start(onDisk(vfs.NewMem(1), Config{NSQ: NSQConfig{TCP: taken}}))
		if err == nil || !strings.Contains(err.Error(), "already in use (choose another address with --nsq-tcp)") {
			t.Errorf("%s: %v", taken, err)
		}
	}
	expectNSQ(t, sendTo(t, "unix", path, nsqPublish), nsqOK)
	must(os.Stat(file))
}

func TestASocketPathThatIsTooLongSaysSo(t *testing.T) {
	_, err := Start(onDisk(vfs.NewMem(1), Config{NSQ: NSQConfig{TCP: filepath.Join(t.TempDir(), strings.Repeat("s", 108))}}))
	if err == nil || !strings.Contains(err.Error(), "--nsq-tcp: a Unix socket's path has at most 10") {
		t.Errorf("got %v", err)
	}
}

func TestAnAuthServerIsVerifiedWithTheRootFile(t *testing.T) {
	authServer := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `{"ttl":60,"identity":"from(`+r.FormValue("remote_ip")+`)","authorizations":[{"topic":"t"}]}`)
	}))
	defer authServer.Close()
	root := fileHolding(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authServer.Certificate().Raw})))
	for file, want := range map[string]string{root: `{"identity":"from()"`, "": "E_AUTH_FAILED"} {
		config := NSQConfig{TCP: filepath.Join(t.TempDir(), "s"), TLS: NSQTLSConfig{RootCAFile: file}}
		config.Options.AuthServers = []string{authServer.URL}
		started(t, Config{NSQ: config})
		c := sendTo(t, "unix", config.TCP, "  V2AUTH\n\x00\x00\x00\x01s")
		must(io.ReadFull(c, make([]byte, len("sizetype"))))
		expectNSQ(t, c, want)
	}
}
