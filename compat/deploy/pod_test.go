package deploy

import (
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	core "k8s.io/api/core/v1"

	"github.com/vowq/vowq/compat/harness"
)

const (
	key = "admin:a-secret"
	// patience bounds each wait on a busy machine.
	patience = time.Minute
)

// secret is what docs/kubernetes.md has an operator make.
var secret = map[string]string{"keys": key + "\n", "peer-secret": "a secret that only the nodes know\n"}

func dockerfile() string { return string(must(os.ReadFile("../../Dockerfile"))) }

// A pod is the real broker, run as a manifest says. It has a loopback address of its
// own for a network, so its ports are the manifest's, and a directory for its volumes.
type pod struct {
	*manifest
	t        *testing.T
	name, ip string
	root     string
	inPod    *strings.Replacer // turns a container's paths and host names into this machine's
	cmd      *exec.Cmd
	ended    chan error
}

func newPods(t *testing.T, m *manifest) (pods []*pod) {
	network := fmt.Sprintf("127.%d.%d.", 1+rand.IntN(254), rand.IntN(256))
	var names []string
	for i := range int(*m.set.Spec.Replicas) {
		p := &pod{manifest: m, t: t, name: fmt.Sprintf("%s-%d", m.set.Name, i), ip: network + strconv.Itoa(i+1), root: t.TempDir()}
		pods = append(pods, p)
		// A pod has a name in the DNS only through a headless Service, and by default only once it is ready.
		if service := m.services[m.set.Spec.ServiceName]; service.Spec.ClusterIP == core.ClusterIPNone && service.Spec.PublishNotReadyAddresses {
			names = append(names, "="+p.name+"."+service.Name+":", "="+p.ip+":")
		}
	}
	for _, p := range pods {
		p.inPod = strings.NewReplacer(append([]string{"=/", "=" + p.root + "/", "=0.0.0.0", "=" + p.ip}, names...)...)
		p.mountVolumes()
		t.Cleanup(func() {
			if p.cmd != nil {
				_ = p.cmd.Process.Kill() // it may have exited
				<-p.ended
			}
			if log, _ := os.ReadFile(p.root + "/log"); t.Failed() {
				t.Logf("the log of %s:\n%s", p.name, log)
			}
		})
	}
	return pods
}

func (p *pod) mountVolumes() {
	for _, mount := range p.container().VolumeMounts {
		dir := filepath.Join(p.root, mount.MountPath)
		for _, claim := range p.set.Spec.VolumeClaimTemplates {
			if claim.Name == mount.Name {
				must(0, os.MkdirAll(dir+"/lost+found", 0o700)) // as on a new ext4
			}
		}
		for _, volume := range p.pod().Volumes {
			for _, item := range volume.Secret.Items {
				if volume.Name == mount.Name { // the kubelet links each file into a hidden directory
					writeFile(dir+"/..data/"+item.Path, secret[item.Key], os.FileMode(*volume.Secret.DefaultMode))
					must(0, os.Symlink("..data/"+item.Path, dir+"/"+item.Path))
				}
			}
		}
		if _, err := os.Stat(dir); err != nil {
			p.t.Fatalf("the mount %s has no volume", mount.Name)
		}
	}
}

// start returns once the liveness probe passes.
func (p *pod) start() {
	variables := strings.Fields(regexp.MustCompile(`(?m)^ENV (.*)`).FindStringSubmatch(dockerfile())[1])
	var references []string
	for _, variable := range p.container().Env {
		value := variable.Value
		if variable.ValueFrom != nil {
			value = map[string]string{"metadata.name": p.name, "status.podIP": p.ip}[variable.ValueFrom.FieldRef.FieldPath]
		}
		variables, references = append(variables, variable.Name+"="+value), append(references, "$("+variable.Name+")", value)
	}
	cmd := exec.Command(harness.Binary(p.t))
	for _, arg := range p.container().Args {
		cmd.Args = append(cmd.Args, p.inPod.Replace(strings.NewReplacer(references...).Replace(arg)))
	}
	for _, variable := range variables {
		cmd.Env = append(cmd.Env, p.inPod.Replace(variable))
	}
	if host := regexp.MustCompile(`=[a-z][\w.-]*:\d`).FindString(strings.Join(append(cmd.Env, cmd.Args...), " ")); host != "" {
		p.t.Fatalf("%s would not resolve before its pod is ready", host[1:len(host)-2])
	}
	log := must(os.OpenFile(p.root+"/log", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	defer log.Close()
	cmd.Dir, cmd.Stderr = p.root, log
	must(0, cmd.Start())
	ended := make(chan error, 1)
	p.cmd, p.ended = cmd, ended
	go func() { ended <- cmd.Wait() }()
	p.await("its liveness probe", p.live)
}

// delete fails the test unless the broker ends well within the grace period.
func (p *pod) delete() {
	grace := *p.pod().TerminationGracePeriodSeconds
	if hooks := p.container().Lifecycle; hooks != nil {
		grace -= hooks.PreStop.Sleep.Seconds // which is left out here, so clients have no notice
	}
	must(0, p.cmd.Process.Signal(syscall.SIGTERM))
	select {
	case err := <-p.ended:
		if p.cmd = nil; err != nil {
			p.t.Fatalf("%s after SIGTERM: %v", p.name, err)
		}
	case <-time.After(time.Duration(grace) * time.Second):
		p.t.Fatalf("%s would be killed after %d s", p.name, grace)
	}
}

func (p *pod) address(port string) string {
	return net.JoinHostPort(p.ip, strconv.Itoa(int(p.port(port))))
}

var prober = http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: patience}

func (p *pod) passes(probe *core.Probe) bool {
	response, err := prober.Get("http://" + p.address(probe.HTTPGet.Port.StrVal) + probe.HTTPGet.Path)
	return err == nil && response.Body.Close() == nil && response.StatusCode < http.StatusBadRequest
}

func (p *pod) live() bool  { return p.passes(p.container().LivenessProbe) }
func (p *pod) ready() bool { return p.passes(p.container().ReadinessProbe) }

func (p *pod) await(what string, holds func() bool) {
	p.t.Helper()
	for began := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if len(p.ended) > 0 || time.Since(began) > patience {
			p.t.Fatalf("%s waits in vain for %s", p.name, what)
		}
	}
}
