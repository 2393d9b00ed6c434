package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// An Exporter makes one attempt at a request, and returns nil once it is acknowledged.
type Exporter func(context.Context, Request) error

// ErrRetry marks the failures after which OTLP tells an exporter to try again.
var ErrRetry = errors.New("try again")

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}, Timeout: time.Minute}

// HTTP exports to a base URL, such as http://127.0.0.1:4318. header may be nil.
func HTTP(baseURL string, header http.Header) Exporter {
	return func(ctx context.Context, r Request) error {
		req, err := http.NewRequestWithContext(ctx, http.MethodPost, baseURL+"/v1/"+r.Signal.String(), bytes.NewReader(r.Body))
		if err != nil {
			return err
		}
		if header != nil {
			req.Header = header.Clone()
		}
		req.Header.Set("Content-Type", "application/x-protobuf")
		if r.JSON {
			req.Header.Set("Content-Type", "application/json")
		}
		resp, err := httpClient.Do(req)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrRetry, err)
		}
		defer resp.Body.Close()
		answer, _ := io.ReadAll(resp.Body)
		switch resp.StatusCode {
		case http.StatusOK:
			return nil
		case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			return fmt.Errorf("%w: %s: %.200q", ErrRetry, resp.Status, answer)
		}
		return fmt.Errorf("%s: %.200q", resp.Status, answer)
	}
}

var grpcMethods = map[otlp.Signal]string{
	otlp.Traces:  "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
	otlp.Logs:    "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
	otlp.Metrics: "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
}

// GRPC exports protobuf requests over a connection.
func GRPC(conn *grpc.ClientConn) Exporter {
	return func(ctx context.Context, r Request) error {
		err := conn.Invoke(ctx, grpcMethods[r.Signal], r.Body, nil, grpc.ForceCodec(encoded{}))
		if code := status.Code(err); code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.Aborted {
			return fmt.Errorf("%w: %w", ErrRetry, err)
		}
		return err
	}
}

// encoded passes on requests that are protobuf already, and drops the answers.
type encoded struct{}

func (encoded) Marshal(v any) ([]byte, error) { return v.([]byte), nil }
func (encoded) Unmarshal([]byte, any) error   { return nil }
func (encoded) Name() string                  { return "proto" }

// Deliver tries a request until it is acknowledged, is refused for good, or ctx ends.
func (export Exporter) Deliver(ctx context.Context, r Request) error {
	for wait := 50 * time.Millisecond; ; wait = min(2*wait, time.Second) {
		err := export(ctx, r)
		if !errors.Is(err, ErrRetry) {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		}
	}
}

// Send delivers every request, with at most inFlight under way.
func (export Exporter) Send(ctx context.Context, requests iter.Seq[Request], inFlight int) error {
	group, sending := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for r := range requests {
		if sending.Err() != nil {
			break
		}
		group.Go(func() error { return export.Deliver(sending, r) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Paced holds requests back to a steady number of events a second.
func Paced(requests iter.Seq[Request], eventsPerSecond float64) iter.Seq[Request] {
	return func(yield func(Request) bool) {
		due := time.Now()
		for r := range requests {
			time.Sleep(time.Until(due))
			if !yield(r) {
				return
			}
			due = due.Add(time.Duration(float64(r.Events) / eventsPerSecond * float64(time.Second)))
		}
	}
}
