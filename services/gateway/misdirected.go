package gateway

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"path"
	"strings"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
)

// Exporters seldom show the answer that they get. So a request to a wrong path or source is also noted in its
// workspace, with who sent it and what to change.

// isMisdirected tells whether a request that is for none of the OTLP paths looks like an exporter's.
// The API may share the address, and takes posts only below its prefix.
func isMisdirected(r *http.Request) bool {
	cleaned := path.Clean(r.URL.Path)
	_, endsInSignal := signalOf(path.Base(cleaned))
	isAPI := strings.HasPrefix(cleaned, "/"+source.Reserved+"/v1/") && mediaType(r) != typeProto &&
		(!endsInSignal || path.Base(path.Dir(cleaned)) != "v1")
	return r.Method == http.MethodPost && !isAPI
}

func signalOf(name string) (signal otlp.Signal, ok bool) {
	err := signal.UnmarshalText([]byte(name))
	return signal, err == nil
}

// wrongPath gives the answer to a request that isMisdirected, and a guess at its signal.
func wrongPath(r *http.Request) (otlp.Signal, *failure) {
	signal := otlp.Traces
	for _, other := range otlp.Signals {
		if strings.Contains(strings.ToLower(path.Base(r.URL.Path)), strings.TrimSuffix(other.String(), "s")) {
			signal = other
		}
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc") {
		return signal, fail(http.StatusNotFound, "gRPC was sent to the port for HTTP: "+
			"set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, or send to the port for gRPC, which is 4317 by default")
	}
	// Exporters add the signal's path to the general endpoint, but not to one for a signal or one given in code.
	advice := "set OTEL_EXPORTER_OTLP_ENDPOINT to the server's address with no path"
	if !strings.HasSuffix(path.Clean(r.URL.Path), "/v1/"+signal.String()) {
		advice = "end the exporter's endpoint in the path of its signal"
	}
	return signal, fail(http.StatusNotFound,
		"OTLP is served at /v1/traces, /v1/logs and /v1/metrics, not at %.100q: %s", r.URL.Path, advice)
}

// refuseMisdirected notes a request that no topic takes. It counts as one event, under the default source.
func (g *Gateway) refuseMisdirected(workspace string, r request, f *failure) *failure {
	topic, _ := g.deps.Sources.TopicOf(source.Default, r.signal) // it is built in
	g.notify(destination{topic, workspace}, 1, fmt.Sprintf("%s (sent by %s)", f.message, g.senderOf(r)))
	return f
}

// senderOf names a request's service as far as that can be read, its program and its address.
func (g *Gateway) senderOf(r request) string {
	memory := g.memory.lease()
	defer memory.release()
	var names []string
	body, _ := r.read(memory)
	for e := range event.InRequest(event.Span, "", body) { // every signal has its resource in the same place
		if service := e.Resource.String("service.name"); service != "" {
			names = append(names, fmt.Sprintf("the service %.60q", service))
		}
		break
	}
	if program, _, _ := strings.Cut(r.userAgent, " "); program != "" {
		names = append(names, fmt.Sprintf("%.60q", program))
	}
	host, _, _ := net.SplitHostPort(r.address)
	return cmp.Or(strings.Join(names, " with "), "a program") + " at " + cmp.Or(host, "an unknown address")
}
