package ops_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/vowq/vowq/compat/harness"
)

// serviceDirectory belongs to another user if the test is root, as under sudo.
func serviceDirectory(t *testing.T) string {
	dir := t.TempDir()
	if os.Geteuid() == 0 {
		must(0, os.Chown(dir, 65532, 65533))
	}
	return dir
}

func ownerOf(name string) [2]uint32 {
	stat := must(os.Lstat(name)).Sys().(*syscall.Stat_t)
	return [2]uint32{stat.Uid, stat.Gid}
}

func checkOneOwner(t *testing.T, after, dir string) {
	t.Helper()
	files := 0
	must(0, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		if files++; ownerOf(name) != ownerOf(dir) {
			t.Errorf("after %s, %s belongs to %v and not to %v", after, name, ownerOf(name), ownerOf(dir))
		}
		return err
	}))
	if files < 4 {
		t.Errorf("after %s, %s holds next to nothing", after, dir)
	}
}

func TestCommandsLeaveFilesThatTheServiceCanOpen(t *testing.T) {
	b := harness.Start(t)
	vowq(t, b, "queue", "create", "q")
	vowq(t, b, "send", "q", "kept")
	backup := filepath.Join(t.TempDir(), "vowq.tar")
	vowq(t, b, "backup", backup)
	b.Stop()

	parent := serviceDirectory(t)
	vowq(t, b, "restore", backup, filepath.Join(parent, "new", "data"))
	checkOneOwner(t, "a restore into a new directory", parent)

	b.Data = serviceDirectory(t)
	vowq(t, b, "restore", backup, b.Data)
	checkOneOwner(t, "restore", b.Data)

	must(0, os.Remove(filepath.Join(b.Data, "lock")))
	vowq(t, b, "check", b.Data)
	checkOneOwner(t, "check", b.Data)

	must(0, os.WriteFile(filepath.Join(b.Data, "meta"), []byte("damaged"), 0o600))
	vowq(t, b, "repair", b.Data)
	checkOneOwner(t, "repair", b.Data)

	vowq(t, b, "import", "nsqd", nsqdDirectory(t), "--data", b.Data)
	checkOneOwner(t, "import", b.Data)

	b.Restart()
	b.Stop()
	checkOneOwner(t, "serve", b.Data)
}

func TestALinkInTheDirectoryGivesNoOtherFileAway(t *testing.T) {
	for _, link := range []func(string, string) error{os.Symlink, os.Link} {
		dir, other := serviceDirectory(t), fileWith(t, "not the service's", 0o600)
		want := ownerOf(other)
		must(0, link(other, filepath.Join(dir, "lock")))
		output, _ := exec.Command(harness.Binary(t), "import", "nsqd", nsqdDirectory(t), "--data", dir).CombinedOutput() // it may refuse
		if got := ownerOf(other); got != want {
			t.Errorf("the file went from %v to %v: %s", want, got, output)
		}
	}
}

func nsqdDirectory(t *testing.T) string {
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "nsqd.dat"), []byte(`{"topics":[{"name":"t"}],"version":"1.3.0"}`), 0o600))
	return dir
}
