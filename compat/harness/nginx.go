package harness

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// nginxConfig is one process that keeps all its files in its prefix directory.
const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    server {
        listen %s;
        %s
    }
}
`

// Nginx runs a real nginx with these locations on an [Address], until the test ends.
func Nginx(t testing.TB, address, locations string) {
	t.Helper()
	dir := t.TempDir()
	config := filepath.Join(dir, "nginx.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, address, locations), 0o600); err != nil {
		t.Fatal(err)
	}
	var log lockedBuffer
	cmd := exec.CommandContext(t.Context(), Tool(t, "nginx", "usr", "sbin", "nginx"), "-p", dir, "-c", config)
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = cmd.Wait() // the test's end kills it
	}()
	t.Cleanup(func() {
		if <-ended; t.Failed() {
			t.Logf("nginx's log:\n%s", log.String())
		}
	})
	for giveUp := time.After(startTimeout); ; {
		if conn, err := net.Dial("tcp", address); err == nil && conn.Close() == nil {
			return
		}
		select {
		case <-ended:
			t.Fatal("nginx did not start")
		case <-giveUp:
			t.Fatal("nginx does not listen")
		case <-time.After(10 * time.Millisecond):
		}
	}
}
