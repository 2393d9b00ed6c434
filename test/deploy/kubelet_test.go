//go:build heavy && linux

package deploy

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/test/stack"
)

// kubelet takes the place of a node: it runs the pods that the cluster has admitted on a host.
type kubelet struct {
	*cluster
	host *host
}

type pod struct {
	Metadata struct{ Name string }
	Spec     struct {
		Containers []podContainer
		Volumes    []struct {
			Name      string
			ConfigMap *struct{ Name string }
		}
	}
}

type podContainer struct {
	Image         string
	Command, Args []string
	Env           []struct {
		Name, Value string
		ValueFrom   *struct{ SecretKeyRef struct{ Name, Key string } }
	}
	Ports []struct {
		Name          string
		ContainerPort int
	}
	VolumeMounts                                []struct{ Name, MountPath, SubPath string }
	StartupProbe, LivenessProbe, ReadinessProbe *podProbe
}

type podProbe struct{ HTTPGet, TCPSocket *struct{ Path, Port string } }

// await gives a component's pod that has yet to run.
func (k kubelet) await(release, component string) pod {
	k.t.Helper()
	var list struct{ Items []pod }
	stack.Eventually(k.t, patience, func() error {
		k.get(core+"/pods?fieldSelector=status.phase=Pending&labelSelector=app.kubernetes.io/instance="+release+",app.kubernetes.io/component="+component, &list)
		if len(list.Items) == 0 {
			return fmt.Errorf("no pod of %s was admitted", component)
		}
		return nil
	})
	return list.Items[0]
}

var reference = regexp.MustCompile(`\$\$|\$\(\w+\)`)

func (k kubelet) resolve(p pod, spec podContainer) container {
	var list struct {
		Items []struct {
			Metadata struct{ Name string }
			Spec     struct{ Ports []struct{ Port int } }
		}
	}
	k.get(core+"/services", &list)
	k.host.exposed = nil
	for _, service := range list.Items {
		for _, port := range service.Spec.Ports {
			name := service.Metadata.Name
			k.host.exposed = append(k.host.exposed, fmt.Sprint(name, ":", port.Port), fmt.Sprint(name, ".", namespace, ":", port.Port))
		}
	}

	c := container{
		Image: spec.Image, Entrypoint: spec.Command, Args: spec.Args,
		Env: map[string]string{}, Files: map[string]string{},
	}
	for _, variable := range spec.Env {
		if from := variable.ValueFrom; from != nil {
			c.Env[variable.Name] = k.secret(from.SecretKeyRef.Name, from.SecretKeyRef.Key)
			continue
		}
		c.Env[variable.Name] = reference.ReplaceAllStringFunc(variable.Value, func(match string) string {
			if match == "$$" {
				return "$"
			}
			if value, earlier := c.Env[strings.Trim(match, "$()")]; earlier {
				return value
			}
			return match
		})
	}
	for _, volume := range p.Spec.Volumes {
		for _, mount := range spec.VolumeMounts {
			if mount.Name == volume.Name && volume.ConfigMap != nil {
				var files struct{ Data map[string]string }
				k.get(core+"/configmaps/"+volume.ConfigMap.Name, &files)
				c.Files[mount.MountPath] = files.Data[mount.SubPath]
			}
		}
	}
	return c
}

// start runs components until the test ends, and waits for each of their probes to pass.
func (k kubelet) start(release string, components ...string) {
	k.t.Helper()
	var started []podContainer
	for _, component := range components {
		p := k.await(release, component)
		for _, spec := range p.Spec.Containers {
			k.host.start(k.resolve(p, spec))
			started = append(started, spec)
		}
	}
	for _, spec := range started {
		address := map[string]string{}
		for _, port := range spec.Ports {
			address[port.Name] = k.host.address(fmt.Sprint(port.ContainerPort))
		}
		for _, probe := range []*podProbe{spec.StartupProbe, spec.LivenessProbe, spec.ReadinessProbe} {
			stack.Eventually(k.t, patience, func() error {
				switch {
				case probe == nil:
					return nil
				case probe.HTTPGet != nil:
					return ops.Probe(k.t.Context(), "http://"+address[probe.HTTPGet.Port]+probe.HTTPGet.Path)
				default:
					return accepts(address[probe.TCPSocket.Port])(k.t.Context())
				}
			})
		}
	}
}

// finish runs a hook's pod to its end, and tells the cluster.
func (k kubelet) finish(p pod) {
	k.t.Helper()
	for _, spec := range p.Spec.Containers {
		k.host.mustFinish(k.resolve(p, spec))
	}
	check(k.t, k.call(k.t.Context(), http.MethodPatch, core+"/pods/"+p.Metadata.Name+"/status", `{"status": {"phase": "Succeeded"}}`, nil))
}
