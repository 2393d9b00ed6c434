package ops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const checkTimeout = 2 * time.Second

// Checks are the named conditions under which a service can work. Each must return once its context ends.
type Checks map[string]func(context.Context) error

// Optional makes a check whose failure /readyz reports, but stays ready with.
func Optional(check func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := check(ctx); err != nil {
			return tolerated{err}
		}
		return nil
	}
}

type tolerated struct{ error }

// NewRegistry returns the registry for one process, with the Go runtime's and the process's own metrics.
func NewRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// Handler serves /healthz, /readyz and /metrics, and nothing else.
func Handler(metrics prometheus.Gatherer, ready Checks) http.Handler {
	mux := http.NewServeMux()
	Mount(mux, metrics, ready)
	return mux
}

// Mount adds /healthz (the process runs), /readyz (every check passes) and /metrics to mux.
func Mount(mux *http.ServeMux, metrics prometheus.Gatherer, ready Checks) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", ready.serve)
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
}

func (c Checks) serve(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), checkTimeout)
	defer cancel()
	names := slices.Sorted(maps.Keys(c))
	errs := make([]error, len(names))
	var running sync.WaitGroup
	for i, name := range names {
		running.Go(func() { errs[i] = c[name](ctx) })
	}
	running.Wait()

	var report strings.Builder
	status := http.StatusOK
	for i, name := range names {
		verdict := "ok"
		if _, isTolerated := errors.AsType[tolerated](errs[i]); isTolerated {
			verdict = "working without it: " + errs[i].Error()
		} else if errs[i] != nil {
			status, verdict = http.StatusServiceUnavailable, errs[i].Error()
		}
		fmt.Fprintf(&report, "%s: %s\n", name, verdict)
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	fmt.Fprint(w, report.String())
}
