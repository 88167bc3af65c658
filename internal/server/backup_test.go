package server

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/vowq/vowq/internal/auth"
	"github.com/vowq/vowq/internal/backup"
	"github.com/vowq/vowq/internal/repair"
	"github.com/vowq/vowq/internal/vfs"
)

func TestBackupTakesTheAdminRightOnAllNames(t *testing.T) {
	s := started(t, Config{Keys: []auth.Key{
		{ID: "root", Secret: "s", Grants: auth.Everything()},
		{ID: "team", Secret: "s", Grants: []auth.Grant{{Right: auth.Admin, Pattern: "team-*"}}},
		{ID: "reader", Secret: "s", Grants: []auth.Grant{{Right: auth.Receive, Pattern: "*"}}},
	}})
	for _, c := range []struct {
		method, token string
		want          int
	}{
		{http.MethodGet, "root:wrong", http.StatusUnauthorized},
		{http.MethodGet, "team:s", http.StatusForbidden},
		{http.MethodGet, "reader:s", http.StatusForbidden},
		{http.MethodPost, "root:s", http.StatusMethodNotAllowed},
		{http.MethodGet, "root:s", http.StatusOK},
	} {
		if status, _ := fetch(t, c.method, s.URL()+"/v1/backup", "", "Authorization", "Bearer "+c.token); status != c.want {
			t.Errorf("%s as %s: status %d, want %d", c.method, c.token, status, c.want)
		}
	}
}

func TestABackupStartsAnotherBroker(t *testing.T) {
	s := started(t, Config{})
	fetch(t, http.MethodPut, s.URL()+"/v1/queues/orders", "")
	fetch(t, http.MethodPost, s.URL()+"/v1/queues/orders/messages", "apple")
	_, tarFile := fetch(t, http.MethodGet, s.URL()+"/v1/backup", "")

	disk := vfs.NewMem(1)
	must(backup.Restore(t.Context(), "/data", strings.NewReader(tarFile), repair.Options{FS: disk.Process()}))
	restored := started(t, onDisk(disk, Config{}))
	if _, answer := fetch(t, http.MethodPost, restored.URL()+"/v1/queues/orders/receive", ""); !strings.Contains(answer, "apple") {
		t.Errorf("the restored broker answers %s", answer)
	}
}

func TestABackupThatFailsIsNotComplete(t *testing.T) {
	disk := vfs.NewMem(1)
	s := started(t, onDisk(disk, Config{}))
	fetch(t, http.MethodPut, s.URL()+"/v1/queues/orders", "")
	disk.SetHook(func(op vfs.Op) vfs.Fault {
		if op.Kind == vfs.OpRead && strings.HasSuffix(op.Path, ".log") {
			return vfs.Fail
		}
		return vfs.None
	})
	defer disk.SetHook(nil)
	response, err := http.Get(s.URL() + "/v1/backup")
	if err == nil {
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
	}
	if err == nil {
		t.Error("the client takes it for a whole backup")
	}
}
