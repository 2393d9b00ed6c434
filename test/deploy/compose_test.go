//go:build heavy && linux

package deploy

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/parsers/parsertest"
	"github.com/synapsee/synapsee/test/stack"
)

type composeService struct {
	Image       string
	Entrypoint  []string
	Command     []string
	Environment map[string]string
	Expose      []string
	Ports       []struct {
		HostIP string `json:"host_ip"`
	}
	Volumes     []struct{ Type, Source, Target string }
	Healthcheck struct{ Test []string }
}

func (s composeService) container(t *testing.T) container {
	c := container{
		Image: s.Image, Entrypoint: s.Entrypoint, Args: s.Command, Env: s.Environment, Files: map[string]string{},
	}
	for _, volume := range s.Volumes {
		if volume.Type == "bind" {
			c.Files[volume.Target] = read(t, volume.Source)
		}
	}
	return c
}

// dryDocker stands in for docker: it only has the real compose validate the project.
const dryDocker = `#!/bin/sh
exec %q config --quiet
`

func TestCompose(t *testing.T) {
	t.Parallel()
	dir, root, compose := t.TempDir(), parsertest.Root(t), tool(t, "docker-compose")
	run(t, root, nil, "cp", "-r", "docker-compose.yml", "deploy", dir)
	if output, err := try(t, dir, nil, compose, "config"); err == nil || !strings.Contains(output, "run make compose") {
		t.Errorf("without passwords: %v\n%s", err, output)
	}

	docker := write(t, t.TempDir(), "docker", fmt.Sprintf(dryDocker, compose))
	check(t, os.Chmod(docker, 0o700))
	path := []string{"PATH=" + filepath.Dir(docker) + ":" + os.Getenv("PATH")}
	write(t, dir, ".env", "DASHBOARD_PORT=9000") // with no end of line
	greeting := run(t, dir, path, "deploy/compose-up")
	if again := run(t, dir, path, "deploy/compose-up"); again != greeting {
		t.Errorf("a second start says:\n%s\nafter:\n%s", again, greeting)
	}
	if info, err := os.Stat(filepath.Join(dir, ".env")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf(".env is not private: %v", err)
	}

	var project struct{ Services map[string]composeService }
	check(t, json.Unmarshal([]byte(run(t, dir, nil, compose, "config", "--format", "json")), &project))
	key := project.Services["api"].Environment["SYNAPSEE_ADMIN_KEY"]
	if len(key) != 48 || !strings.Contains(greeting, key) {
		t.Fatalf("the key %q is not in:\n%s", key, greeting)
	}
	h := newHost(t)
	for name, service := range project.Services {
		for _, port := range service.Expose {
			h.exposed = append(h.exposed, name+":"+port)
		}
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is published on %q", name, port.HostIP)
			}
		}
	}

	for _, name := range engines {
		h.start(project.Services[name].container(t))
	}
	h.start(project.Services["falkordb-sandbox"].container(t))
	h.mustFinish(project.Services["migrate"].container(t))
	for _, name := range services {
		h.start(project.Services[name].container(t))
	}
	for _, name := range services {
		args, direct := strings.CutPrefix(strings.Join(project.Services[name].Healthcheck.Test, " "), "CMD synapsee ")
		if !direct {
			t.Fatalf("the image cannot run the health check of %s", name)
		}
		stack.Eventually(t, patience, func() error {
			if output, err := h.finish(container{Args: strings.Fields(args)}); err != nil {
				return fmt.Errorf("%s: %s", name, output)
			}
			return nil
		})
	}
	h.checkPipeline(key)
	h.checkMetricsExist(read(t, root, "deploy/grafana/synapsee.json"))
}
