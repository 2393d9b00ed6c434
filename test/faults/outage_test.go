//go:build heavy && linux

package faults

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/eventtest"
	"github.com/synapsee/synapsee/test/load"
	"github.com/synapsee/synapsee/test/stack"
)

var app = eventtest.From{Service: "faults", Scope: "faults"}

// spanOf gives a request with one span of about so many bytes.
func spanOf(trace, bytes int) load.Request {
	return load.Request{Signal: otlp.Traces, Body: app.Spans(eventtest.Span(trace, 1, 0, "large", 0, 1, "text", strings.Repeat("x", bytes))).Body}
}

// post gives the status of the answer, or 0 without one, and its Retry-After.
func post(url string, body []byte, headers ...string) (status int, retryAfter string) {
	request, _ := http.NewRequest(http.MethodPost, url+"/v1/traces", bytes.NewReader(body)) // the tests make the URL themselves
	request.Header.Set("Content-Type", "application/x-protobuf")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return 0, ""
	}
	response.Body.Close()
	return response.StatusCode, response.Header.Get("Retry-After")
}

func dial(t testing.TB, address string) load.Exporter {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return load.GRPC(conn)
}

// number reads the number that follows a text, or gives 0.
func number(in []byte, after string) (n int) {
	if match := regexp.MustCompile(regexp.QuoteMeta(after) + `\s+(\d+)`).FindSubmatch(in); match != nil {
		n, _ = strconv.Atoi(string(match[1]))
	}
	return n
}

// testSharing leaves it to the schedule to show that the instances give the graph that one does.
func (d *deployment) testSharing(t *testing.T) {
	c, round := d.client(t, "shared"), uint64(0)
	stack.Eventually(t, patience, func() error {
		round++
		tr := newTraffic(*seed + round)
		check(t, exporter(d.otlp, c.Workspace).Send(t.Context(), tr.play(t, func() bool { return tr.requests < 20 }), 1))
		c.AwaitIdle()
		for _, stage := range stages {
			for i, s := range d.services[stage] {
				_, metrics := c.Do(http.MethodGet, s.url+"/metrics", "", nil)
				if number(metrics, `synapsee_stage_records_total{stage="`+stage+`"}`) == 0 {
					return fmt.Errorf("%s %d has handled nothing", stage, i)
				}
			}
		}
		return nil
	})
}

func (d *deployment) testReadiness(t *testing.T) {
	c := d.client(t, "")
	for engine, users := range map[string][]string{
		"kafka":      {"gateway", "decoder", "parser", "ingestor", "analyzer", "api"},
		"clickhouse": {"decoder", "ingestor", "analyzer", "api"},
		"falkordb":   {"ingestor", "analyzer", "api"},
	} {
		// A stopped engine is the harder case: it takes connections, and never answers.
		d.pause(d.awaitEngine(engine), func() {
			var asking sync.WaitGroup
			for name, instances := range d.services {
				asking.Go(func() {
					ready, why := c.Do(http.MethodGet, instances[0].url+"/readyz", "", nil)
					healthy, _ := c.Do(http.MethodGet, instances[0].url+"/healthz", "", nil)
					blamed := bytes.Contains(why, []byte(engine+": ")) && !bytes.Contains(why, []byte(engine+": ok"))
					uses := slices.Contains(users, name)
					needs := uses && engine != "falkordb"
					if blamed != uses || (uses && needs != (ready == http.StatusServiceUnavailable)) || healthy != http.StatusOK {
						t.Errorf("%s without %s: /healthz %d, /readyz %d %s", name, engine, healthy, ready, why)
					}
				})
			}
			asking.Wait()
		})
		d.awaitReady()
	}
}

func (d *deployment) testRefusingStore(t *testing.T) {
	tables, err := store.Open(store.Config{URL: d.manifest().ClickHouseURL})
	check(t, err)
	defer tables.Close()
	c := d.client(t, "refused")
	check(t, tables.Conn().Exec(t.Context(), "ALTER TABLE steps ADD CONSTRAINT refuse CHECK workspace = ''"))
	check(t, exporter(d.otlp, c.Workspace).Deliver(t.Context(), spanOf(1, 10)))
	stack.Eventually(t, patience, func() error {
		if code, why := c.Do(http.MethodGet, d.api+"/readyz", "", nil); code != http.StatusServiceUnavailable || !bytes.Contains(why, []byte("the ingestor")) {
			return fmt.Errorf("/readyz: %d %s", code, why)
		}
		return nil
	})
	check(t, tables.Conn().Exec(t.Context(), "ALTER TABLE steps DROP CONSTRAINT refuse"))
	d.awaitReady()
}

// testDrainInAnOutage ends every service while it waits for an engine that never answers.
func (d *deployment) testDrainInAnOutage(t *testing.T) {
	d.pause(d.awaitEngine("clickhouse"), func() {
		check(t, exporter(d.otlp, "drained").Deliver(t.Context(), spanOf(1, 10)))
		time.Sleep(2 * time.Second) // for the record to reach the stages that write
		d.pause(d.awaitEngine("kafka"), func() {
			var stopping sync.WaitGroup
			for name, instances := range d.services {
				for _, s := range instances {
					stopping.Go(func() {
						begun := time.Now()
						if code := s.Stop(syscall.SIGTERM); code != 0 {
							t.Errorf("%s ended with %d", name, code)
						}
						t.Logf("%s took %.0fs", name, time.Since(begun).Seconds())
					})
				}
			}
			stopping.Wait()
		})
	})
}

func expectToldToRetry(t *testing.T, url string, overGRPC load.Exporter) {
	request := spanOf(1, 1<<20)
	var senders sync.WaitGroup
	for range 16 {
		senders.Go(func() {
			for range 20 {
				if code, retryAfter := post(url, request.Body); code != http.StatusServiceUnavailable || retryAfter == "" {
					t.Errorf("HTTP: got %d with Retry-After %q", code, retryAfter)
				}
				if err := overGRPC(t.Context(), request); status.Code(err) != codes.Unavailable {
					t.Errorf("gRPC: got %v", err)
				}
			}
		})
	}
	senders.Wait()
}

func (d *deployment) testKafkaAway(t *testing.T) {
	d.cut("kafka", func() { expectToldToRetry(t, d.otlp, dial(t, d.grpc)) })
	// It was offered 640 MiB.
	if peak := stack.PeakMiB(d.services["gateway"][0].PID()); peak == 0 || peak > 400 {
		t.Errorf("the gateway took %d MiB", peak)
	}
	d.awaitReady()
}

func (d *deployment) testBacklog(t *testing.T) {
	url, overGRPC := "http://"+stack.FreeAddress(t), stack.FreeAddress(t)
	gateway := stack.Start(t, d.env, "gateway", "--otlp-http", host(url), "--otlp-grpc", overGRPC, "--max-backlog", "5")
	gateway.AwaitReady(t, url)
	trace := 0
	awaitAnswer := func(want int) {
		stack.Eventually(t, patience, func() error {
			trace++
			if code, _ := post(url, spanOf(trace, 10).Body); code != want {
				return fmt.Errorf("got %d, want %d", code, want)
			}
			return nil
		})
	}
	d.cut("clickhouse", func() {
		awaitAnswer(http.StatusServiceUnavailable)
		expectToldToRetry(t, url, dial(t, overGRPC))
	})
	awaitAnswer(http.StatusOK)
	if peak, code := stack.PeakMiB(gateway.PID()), gateway.Stop(syscall.SIGTERM); peak == 0 || peak > 400 || code != 0 {
		t.Errorf("the gateway took %d MiB, and ended with %d", peak, code)
	}
}
