// Package deploy tests what deploy/ holds, without the systems that it is for.
package deploy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func writeFile(path, content string, mode os.FileMode) {
	must(0, os.MkdirAll(filepath.Dir(path), 0o755))
	must(0, os.WriteFile(path, []byte(content), mode))
}

// A system is a directory into which the real dpkg installs, with Debian's real
// helpers for units. Only systemctl and the programs that know of users are fakes.
type system struct {
	t           *testing.T
	root, fakes string
}

func newSystem(t *testing.T, withSystemd bool) *system {
	s := &system{t, t.TempDir(), t.TempDir()}
	writeFile(s.path("var/lib/dpkg/status"), "", 0o644)
	if withSystemd {
		must(0, os.MkdirAll(s.path("run/systemd/system"), 0o755))
		writeFile(s.fakes+"/systemctl", string(must(os.ReadFile("testdata/systemctl"))), 0o755)
	} else {
		writeFile(s.fakes+"/systemctl", "#!/bin/sh\nexit 1\n", 0o755)
	}
	writeFile(s.fakes+"/adduser", "#!/bin/sh\ntouch \"$DPKG_ROOT/user\"\n", 0o755)
	writeFile(s.fakes+"/chown", "#!/bin/sh\ntest -e \"$DPKG_ROOT/user\" -a -e \"$2\"\n", 0o755)
	writeFile(s.fakes+"/install", "#!/bin/sh\nfor last; do :; done\ntest -e \"$DPKG_ROOT/user\" && mkdir -p \"$last\"\n", 0o755)
	return s
}

func (s *system) path(name string) string { return filepath.Join(s.root, name) }

func (s *system) has(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

func (s *system) tryDpkg(args ...string) (string, error) {
	cmd := exec.CommandContext(s.t.Context(), "dpkg", append([]string{
		"--root", s.root, "--log", s.path("dpkg.log"), "--force-script-chrootless,not-root,depends,bad-path,unsafe-io",
	}, args...)...)
	cmd.Env = []string{"PATH=" + s.fakes + ":/usr/bin:/bin"}
	printed, err := cmd.CombinedOutput()
	return string(printed), err
}

// dpkg fails the test unless that version of the service runs afterwards, or none for "".
func (s *system) dpkg(action, target, version string) {
	s.t.Helper()
	printed, err := s.tryDpkg(action, target)
	if err != nil || s.running() != version {
		s.t.Fatalf("after dpkg %s %s, version %q runs, want %q: %v\n%s", action, filepath.Base(target), s.running(), version, err, printed)
	}
}

func (s *system) running() string {
	binary, _ := os.ReadFile(s.path("running")) // absent while it is stopped
	return string(binary)
}

// buildPackage packs a binary that is only its version.
func buildPackage(t *testing.T, version string) string {
	dir := t.TempDir()
	writeFile(dir+"/vowq", version, 0o755)
	for _, script := range must(filepath.Glob("../../deploy/debian/*")) {
		must(os.Stat(script)) // so that go test notices when it changes
	}
	cmd := exec.CommandContext(t.Context(), "deploy/debian/build", dir+"/vowq", version, "all", dir+"/"+version+".deb")
	cmd.Dir = "../.."
	if printed, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	return dir + "/" + version + ".deb"
}

func TestTheDebianPackagesLife(t *testing.T) {
	t.Parallel()
	const link, config, messages = "etc/systemd/system/multi-user.target.wants/vowq.service", "etc/vowq/vowq.toml", "var/lib/vowq/messages"
	one, two := buildPackage(t, "1"), buildPackage(t, "2")
	for name, life := range map[string]func(*testing.T, *system){
		"upgrade, remove, install, purge, install": func(t *testing.T, s *system) {
			must(0, os.WriteFile(s.path(messages), nil, 0o600))
			s.dpkg("--install", two, "2")
			s.dpkg("--remove", "vowq", "")
			s.dpkg("--install", two, "2")
			s.dpkg("--purge", "vowq", "")
			if s.has(link) || s.has(config) || !s.has(messages) {
				t.Errorf("after a purge: link %t, config %t, messages %t", s.has(link), s.has(config), s.has(messages))
			}
			s.dpkg("--install", one, "1")
			if mode := must(os.Stat(s.path(config))).Mode().Perm(); !s.has(link) || mode != 0o640 {
				t.Errorf("link %t, and the config file is %v", s.has(link), mode)
			}
		},
		"an upgrade leaves it stopped, after a second install too": func(_ *testing.T, s *system) {
			s.dpkg("--remove", "vowq", "")
			s.dpkg("--unpack", one, "") // as apt does
			s.dpkg("--configure", "vowq", "1")
			must(0, os.Remove(s.path("running")))
			s.dpkg("--install", two, "")
		},
		"disabled stays disabled": func(t *testing.T, s *system) {
			must(0, os.Remove(s.path(link)))
			s.dpkg("--install", two, "2")
			s.dpkg("--remove", "vowq", "")
			if s.dpkg("--install", two, ""); s.has(link) {
				t.Error("it is enabled again")
			}
		},
		"masked does not fail an upgrade": func(_ *testing.T, s *system) {
			must(0, os.Symlink(os.DevNull, s.path("etc/systemd/system/vowq.service")))
			must(0, os.Remove(s.path("running")))
			s.dpkg("--install", two, "")
		},
		"a removal that fails starts it again": func(t *testing.T, s *system) {
			writeFile(s.path("stop-fails"), "", 0o644)
			if printed, err := s.tryDpkg("--remove", "vowq"); err == nil || !strings.Contains(printed, "pre-removal") || s.running() != "1" {
				t.Errorf("version %q runs: %v\n%s", s.running(), err, printed)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSystem(t, true)
			s.dpkg("--install", one, "1")
			life(t, s)
		})
	}
	t.Run("without systemd, as in an image's build", func(t *testing.T) {
		s := newSystem(t, false)
		if s.dpkg("--install", one, ""); !s.has(link) {
			t.Error("it would not start at a boot")
		}
		s.dpkg("--purge", "vowq", "")
	})
}
