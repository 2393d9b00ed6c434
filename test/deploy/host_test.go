//go:build heavy && linux

package deploy

import (
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/test/stack"
)

// container is what a compose service or a pod's container comes to.
type container struct {
	Image string
	// Entrypoint replaces the image's own.
	Entrypoint []string
	Args       []string
	Env        map[string]string
	// Files are the contents of mounted files, by path.
	Files map[string]string
}

// host runs containers as processes, with each of their ports moved to a free one on loopback.
type host struct {
	t *testing.T
	// exposed lists the name:port pairs by which containers can reach each other.
	exposed []string
	moved   map[string]string
}

func newHost(t *testing.T) *host { return &host{t: t, moved: map[string]string{}} }

// address is where a container's port went. No two containers of a deployment use the same port.
func (h *host) address(port string) string {
	if h.moved[port] == "" {
		h.moved[port] = stack.FreeAddress(h.t)
	}
	return h.moved[port]
}

var hostAndPort = regexp.MustCompile(`[\w.-]*:\d{4}\b`)

// rewrite moves the addresses in a setting, and fails on one that would lead nowhere in the real deployment.
func (h *host) rewrite(setting string) string {
	return hostAndPort.ReplaceAllStringFunc(setting, func(address string) string {
		name, port, _ := net.SplitHostPort(address)
		if !slices.Contains([]string{"", "127.0.0.1", "localhost"}, name) && !slices.Contains(h.exposed, address) {
			h.t.Fatalf("%s is none of %s", address, h.exposed)
		}
		return h.address(port)
	})
}

func (h *host) command(c container) (env, args []string) {
	for name, value := range c.Env {
		env = append(env, name+"="+h.rewrite(value))
	}
	for _, arg := range c.Args {
		args = append(args, h.rewrite(arg))
	}
	return env, args
}

// start runs a container until the test ends. An engine answers once it returns.
func (h *host) start(c container) {
	h.t.Helper()
	env, args := h.command(c)
	switch repository, _, _ := strings.Cut(c.Image, ":"); repository {
	case "synapsee":
		stack.Start(h.t, env, args...)
	case "apache/kafka":
		h.startKafka(c, env)
	case "clickhouse/clickhouse-server":
		h.startClickHouse(c)
	case "falkordb/falkordb":
		if c.Entrypoint != nil {
			h.startSandbox(c)
		} else {
			h.startFalkorDB(c)
		}
	default:
		h.t.Fatalf("nothing stands in for the image %s", c.Image)
	}
}

// finish runs a container of the Synapsee image to its end.
func (h *host) finish(c container) (string, error) {
	env, args := h.command(c)
	return try(h.t, "", env, append([]string{stack.Binary(h.t)}, args...)...)
}

func (h *host) mustFinish(c container) {
	h.t.Helper()
	if output, err := h.finish(c); err != nil {
		h.t.Fatalf("%s: %v\n%s", c.Args, err, output)
	}
}

func (h *host) client(key string) *stack.Client {
	return &stack.Client{T: h.t, API: "http://" + h.address("8080"), OTLPHTTP: "http://" + h.address("4318"), Key: key}
}
