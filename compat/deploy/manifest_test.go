package deploy

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	apps "k8s.io/api/apps/v1"
	core "k8s.io/api/core/v1"
	policy "k8s.io/api/policy/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// A manifest is one of the files in deploy/kubernetes.
type manifest struct {
	set      apps.StatefulSet
	budget   policy.PodDisruptionBudget
	services map[string]*core.Service
}

func manifestText(name string) string {
	return string(must(os.ReadFile("../../deploy/kubernetes/" + name)))
}

// decodeManifest is as strict as the API server's decoder: it refuses a field
// that is unknown, repeated, in another letter case or of another type.
func decodeManifest(text string) (*manifest, error) {
	m := &manifest{services: map[string]*core.Service{}}
	for document := range strings.SplitSeq(text, "\n---\n") {
		var head meta.PartialObjectMetadata
		data, err := yaml.YAMLToJSONStrict([]byte(document))
		if err := errors.Join(err, json.UnmarshalCaseSensitivePreserveInts(data, &head)); err != nil {
			return nil, err
		}
		var into any
		switch head.GroupVersionKind() {
		case apps.SchemeGroupVersion.WithKind("StatefulSet"):
			into = &m.set
		case policy.SchemeGroupVersion.WithKind("PodDisruptionBudget"):
			into = &m.budget
		case core.SchemeGroupVersion.WithKind("Service"):
			m.services[head.Name] = new(core.Service)
			into = m.services[head.Name]
		default:
			return nil, fmt.Errorf("%s is not a kind that this test knows", head.GroupVersionKind())
		}
		strict, err := json.UnmarshalStrict(data, into)
		if err := errors.Join(append(strict, err)...); err != nil {
			return nil, fmt.Errorf("%s %s: %w", head.Kind, head.Name, err)
		}
	}
	return m, nil
}

func (m *manifest) pod() *core.PodSpec { return &m.set.Spec.Template.Spec }

func (m *manifest) container() *core.Container { return &m.pod().Containers[0] }

func (m *manifest) selects(selector *meta.LabelSelector) bool {
	s := must(meta.LabelSelectorAsSelector(selector))
	return !s.Empty() && s.Matches(labels.Set(m.set.Spec.Template.Labels))
}

// port returns the number of one of the container's ports, or 0.
func (m *manifest) port(name string) int32 {
	for _, port := range m.container().Ports {
		if port.Name == name {
			return port.ContainerPort
		}
	}
	return 0
}

func TestTheManifestsPartsFitTogether(t *testing.T) {
	for _, name := range []string{"one-node.yml", "three-nodes.yml"} {
		m := must(decodeManifest(manifestText(name)))
		if !m.selects(m.set.Spec.Selector) || m.services[m.set.Spec.ServiceName] == nil || m.services["vowq"].Spec.PublishNotReadyAddresses {
			t.Errorf("%s: the set lacks its pods or its Service, or clients are sent to pods that are not ready", name)
		}
		for _, service := range m.services {
			for _, port := range service.Spec.Ports {
				if !m.selects(&meta.LabelSelector{MatchLabels: service.Spec.Selector}) || port.Port != m.port(port.Name) {
					t.Errorf("%s: the port %s of %s leads to no pod", name, port.Name, service.Name)
				}
			}
		}
		if user := fmt.Sprintf("\nUSER %d:%d\n", *m.pod().SecurityContext.RunAsUser, *m.pod().SecurityContext.FSGroup); !strings.Contains(dockerfile(), user) {
			t.Errorf("%s: the image has no %q", name, user)
		}
		if replicas := int(*m.set.Spec.Replicas); replicas > 1 {
			apart := m.pod().Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
			if spare := m.budget.Spec.MaxUnavailable.IntValue(); !m.selects(m.budget.Spec.Selector) || spare != (replicas-1)/2 || !m.selects(apart.LabelSelector) {
				t.Errorf("%s: a drain could take the majority or never end, or one machine could hold it", name)
			}
		}
	}
}

func TestAMistakeInAManifestIsFound(t *testing.T) {
	for right, wrong := range map[string]string{
		"periodSeconds": "periodSecs", "readinessProbe": "ReadinessProbe", "policy/v1": "policy/v1beta1",
		"replicas: 3": "replicas: three", "storage: 10Gi": "storage: 10GB", "  serviceName:": "  replicas: 5\n  serviceName:",
	} {
		if _, err := decodeManifest(strings.Replace(manifestText("three-nodes.yml"), right, wrong, 1)); err == nil {
			t.Errorf("%q passed", wrong)
		}
	}
}
