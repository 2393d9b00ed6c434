package gateway

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
)

const (
	// recordTarget is the size above which a request becomes several records.
	recordTarget = 4 << 20
	// produceTimeout is half of an exporter's usual time limit, so that it sees the answer.
	produceTimeout = 5 * time.Second
	// receiveTimeout bounds how long a slow sender can hold memory.
	receiveTimeout = time.Minute
)

// request is an export request in either protocol, before its body is read.
type request struct {
	protocol                       string
	source                         string
	signal                         otlp.Signal
	authorization, workspaceHeader string
	userAgent, address             string
	// wrongPath, if set, is the answer to a request that came to none of the OTLP paths.
	wrongPath *failure
	// read returns the body as protobuf, in memory from the lease.
	read func(*lease) ([]byte, *failure)
}

// destination is where a request's events go.
type destination struct {
	topic     source.Topic
	workspace string
}

func (d destination) record(value []byte, refused int, reason string) *kgo.Record {
	envelope := source.Envelope{
		Workspace: d.workspace, Encoding: source.Proto, Checked: true, Refused: refused, Reason: reason,
	}
	return &kgo.Record{Topic: d.topic.Name, Value: value, Headers: envelope.Headers()}
}

// export takes one request from its headers to Kafka.
func (g *Gateway) export(ctx context.Context, r request) (report otlp.Report, f *failure) {
	defer func(start time.Time) { g.metrics.answered(r.protocol, f, time.Since(start)) }(time.Now())
	to, f := g.admit(ctx, r)
	if f != nil {
		return otlp.Report{}, f
	}
	report, f = g.store(to, r)
	switch {
	case f != nil && f.retryAfter == 0:
		g.notify(to, 1, f.message)
	case f == nil && report.Accepted == 0 && report.Refused > 0:
		g.notify(to, report.Refused, report.Reason)
	}
	return report, f
}

// authorize gives a sender's workspace.
func (g *Gateway) authorize(ctx context.Context, authorization, workspaceHeader string) (string, *failure) {
	name, err := g.deps.Authorize(ctx, authorization, workspaceHeader)
	switch {
	case errors.Is(err, workspace.ErrInvalid):
		return "", fail(http.StatusBadRequest, "%v", err)
	case errors.Is(err, workspace.ErrUnauthenticated):
		return "", fail(http.StatusUnauthorized, "%v", err)
	case errors.Is(err, workspace.ErrForbidden):
		return "", fail(http.StatusForbidden, "%v", err)
	case err != nil:
		g.deps.Log.Debug("cannot check a key", "error", err) // strangers can cause this, so it must not fill the log
		return "", unavailable("the key cannot be checked now")
	}
	return name, nil
}

// admit settles all that can be settled without reading the body.
func (g *Gateway) admit(ctx context.Context, r request) (to destination, f *failure) {
	to.workspace, f = g.authorize(ctx, r.authorization, r.workspaceHeader)
	if f != nil { // a stranger's request is noted in no workspace
		return to, cmp.Or(r.wrongPath, f)
	}
	if r.wrongPath != nil {
		return to, g.refuseMisdirected(to.workspace, r, r.wrongPath)
	}
	var known bool
	to.topic, known = g.deps.Sources.TopicOf(r.source, r.signal)
	if !known {
		return to, g.refuseMisdirected(to.workspace, r, fail(http.StatusNotFound,
			"no source is named %.70q: leave that name out, or add it with the server's --source flag", r.source))
	}
	if owner := to.topic.Source.Workspace; owner != "" && owner != to.workspace {
		return to, g.refuseMisdirected(to.workspace, r, fail(http.StatusForbidden,
			"source %s does not take telemetry from workspace %s: send to another source, or to that source's workspace",
			r.source, to.workspace))
	}
	g.busy.Store(true)
	if f := g.outage.Load(); f != nil {
		return to, f
	}
	if f := g.backlog.Load(); f != nil {
		return to, f
	}
	if g.deps.Room != nil {
		if err := g.deps.Room(); err != nil {
			return to, unavailable(err.Error())
		}
	}
	if wait := g.rates.wait(to.workspace, time.Now()); wait > 0 {
		f = fail(http.StatusTooManyRequests, "workspace %s is over its limit of %d events a second",
			to.workspace, g.cfg.RateLimit)
		f.retryAfter = wait
	}
	return to, f
}

func (g *Gateway) store(to destination, r request) (otlp.Report, *failure) {
	memory := g.memory.lease()
	defer memory.release()
	body, f := r.read(memory)
	if f != nil {
		return otlp.Report{}, f
	}
	// Splitting copies the body, and so does Kafka's client.
	if len(body) > recordTarget && !memory.reserve(len(body)) {
		return otlp.Report{}, errBusy
	}
	clean, report, err := otlp.Check(r.signal, body)
	if err != nil {
		return report, fail(http.StatusBadRequest, "%v", err)
	}
	if report.Accepted > 0 {
		parts := [][]byte{clean}
		if report.Accepted > 1 {
			parts = otlp.Split(r.signal, clean, recordTarget)
		}
		records := []*kgo.Record{to.record(parts[0], report.Refused, report.Reason)}
		for _, part := range parts[1:] {
			records = append(records, to.record(part, 0, ""))
		}
		if f := g.produce(records, memory); f != nil {
			return otlp.Report{}, f
		}
	}
	g.rates.charge(to.workspace, report.Accepted+report.Refused, time.Now())
	g.metrics.took(to.topic, report, len(clean))
	return report, nil
}

// produce returns nil once Kafka has every record. When it gives up, the Kafka client may still hold some of them,
// so each keeps the lease until the client lets go.
func (g *Gateway) produce(records []*kgo.Record, memory *lease) *failure {
	// Not the request's context: one sender that hangs up would fail all the records batched with its own.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	// A very large event on a slow link would otherwise never get through, however often it is sent.
	patience := produceTimeout
	for _, record := range records {
		patience = max(patience, time.Duration(len(record.Value)>>20)*time.Second)
	}
	stalled := time.AfterFunc(patience, cancel)
	defer stalled.Stop()

	results := make(chan error, len(records))
	for _, record := range records {
		memory.retain()
		g.producer.Send(ctx, record, func(err error) {
			stalled.Reset(patience)
			memory.release()
			results <- err
		})
	}
	for range records {
		var err error
		select {
		case err = <-results:
		case <-ctx.Done():
			err = errors.New("no answer in " + patience.String())
		}
		if err != nil {
			if g.outage.Swap(errKafkaAway) == nil {
				g.deps.Log.Error("cannot write to Kafka; senders are told to retry", "error", err)
			}
			return errKafkaAway
		}
	}
	return nil
}

// protoResponse returns the Export*ServiceResponse for a report. All three have the same wire form.
func protoResponse(report otlp.Report) []byte {
	if report.Refused == 0 {
		return nil
	}
	partial := protowire.AppendVarint(otlp.AppendTag(nil, 1, protowire.VarintType), uint64(report.Refused))
	return otlp.AppendBytes(nil, 1, otlp.AppendBytes(partial, 2, []byte(report.Reason)))
}
