package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/test/load"
	"github.com/synapsee/synapsee/test/peers"
)

// own is the name of the process of synapsee up, which holds every service and the broker.
const own = "Synapsee"

// defaultPartitions is what the services give a topic that they create.
const defaultPartitions = 6

var (
	firstHalf  = &side{name: "first half", start: (*bench).startFirstHalf}
	wholeStack = &side{name: "whole stack", start: func(b *bench, ctx context.Context, s *system) error { return b.startUp(ctx, s) }}
	analysing  = &side{name: "whole stack", start: func(b *bench, ctx context.Context, s *system) error {
		s.analyses = true
		return b.startUp(ctx, s, promptAnalysis...)
	}}
	separate = &side{name: "separate services", start: (*bench).startSeparate}
)

// promptAnalysis changes when sessions are analysed, and not what that costs.
var promptAnalysis = []string{"SYNAPSEE_ANALYZE_AFTER=15s", "SYNAPSEE_ANALYZE_SHARE=1"}

func (b *bench) startUp(ctx context.Context, s *system, env ...string) error {
	if err := b.startService(ctx, s, own, "up", append(env, "SYNAPSEE_DATA_DIR="+s.data)...); err != nil {
		return err
	}
	_, admin, err := s.attach(0) // it has made its topics
	s.drained, s.check = caughtUp(admin, kafka.GroupDecoder, kafka.GroupRawWriter, kafka.GroupParser, kafka.GroupIngestor), s.checkAll
	return err
}

func (b *bench) startFirstHalf(ctx context.Context, s *system) error {
	admin, err := b.startServices(ctx, s, []string{"gateway", "decoder"})
	s.drained, s.check = caughtUp(admin, kafka.GroupDecoder, kafka.GroupRawWriter), s.checkEvents
	return err
}

func (b *bench) startSeparate(ctx context.Context, s *system) error {
	admin, err := b.startServices(ctx, s, []string{"gateway", "decoder", "parser", "ingestor", "analyzer", "api"}, withGraph)
	s.analyses = true
	s.drained, s.check = caughtUp(admin, kafka.GroupDecoder, kafka.GroupRawWriter, kafka.GroupParser, kafka.GroupIngestor), s.checkAll
	return err
}

func (b *bench) startServices(ctx context.Context, s *system, services []string, engineOptions ...string) (*kafka.Admin, error) {
	e, admin, err := s.startEngines(ctx, defaultPartitions, engineOptions...)
	if err != nil {
		return nil, err
	}
	for _, service := range services {
		err := b.startService(ctx, s, service, service, promptAnalysis[0], promptAnalysis[1],
			"SYNAPSEE_KAFKA_BROKERS="+e.KafkaBroker, "SYNAPSEE_KAFKA_USER="+e.KafkaUser, "SYNAPSEE_KAFKA_PASSWORD="+e.KafkaPassword,
			"SYNAPSEE_CLICKHOUSE_URL="+e.ClickHouseURL, "SYNAPSEE_FALKORDB_URL="+e.FalkorDBURL)
		if err != nil {
			return nil, err
		}
	}
	return admin, nil
}

// startService runs a command of Synapsee with default settings, but for its addresses.
func (b *bench) startService(ctx context.Context, s *system, name, command string, env ...string) error {
	listen := peers.FreeAddr()
	if command == "up" || command == "gateway" {
		s.otlpHTTP, s.otlpGRPC = peers.FreeAddr(), peers.FreeAddr()
		env = append(env, "SYNAPSEE_OTLP_HTTP="+s.otlpHTTP, "SYNAPSEE_OTLP_GRPC="+s.otlpGRPC)
	}
	switch command {
	case "gateway":
		listen = s.otlpHTTP
	case "up", "api":
		s.api = "http://" + listen
	}
	if b.Profile != "" {
		s.profilers[name] = peers.FreeAddr()
		env = append(env, "SYNAPSEE_PPROF="+s.profilers[name])
	}
	return s.run(ctx, peers.Command{
		Name: name, Args: []string{b.Binary, command}, Env: append(env, "SYNAPSEE_LISTEN="+listen),
		Ready: peers.Answering("http://" + listen + "/readyz"),
	})
}

// caughtUp asks Kafka: a stage commits only after its output is written.
func caughtUp(admin *kafka.Admin, groups ...string) func(context.Context) (bool, error) {
	return func(ctx context.Context) (bool, error) {
		progress, err := admin.Progress(ctx)
		return !slices.ContainsFunc(progress.Stages, func(stage kafka.StageProgress) bool {
			return stage.Lag > 0 && slices.ContainsFunc(groups, func(group string) bool { return kafka.StageName(group) == stage.Name })
		}), err
	}
}

func (s *system) checkEvents(ctx context.Context) error {
	n, err := s.clickHouse.count(ctx, "SELECT sum(events) FROM synapsee.events")
	if err != nil {
		return err
	}
	return expect("events", n, s.sent.All())
}

// checkAll also adds up every session as the API shows it, and counts the graph.
func (s *system) checkAll(ctx context.Context) error {
	got := load.Counts{Points: s.sent.Points} // checkEvents covers them
	for cursor := ""; ; {
		var page struct {
			Items []struct {
				Events       int
				ModelCalls   int `json:"model_calls"`
				InputTokens  int `json:"input_tokens"`
				OutputTokens int `json:"output_tokens"`
				Tools        []struct{ Calls int }
			}
			NextCursor string `json:"next_cursor"`
		}
		if err := s.call(ctx, http.MethodGet, "/sessions?limit=500&cursor="+url.QueryEscape(cursor), nil, &page); err != nil {
			return err
		}
		for _, item := range page.Items {
			got.Add(load.Counts{Sessions: 1, Events: item.Events, ModelCalls: item.ModelCalls, InputTokens: item.InputTokens, OutputTokens: item.OutputTokens})
			for _, tool := range item.Tools {
				got.ToolCalls += tool.Calls
			}
		}
		if cursor = page.NextCursor; cursor == "" {
			break
		}
	}
	if got != s.sent {
		return fmt.Errorf("the sessions add up to %+v, but %+v was sent", got, s.sent)
	}
	var graph struct{ Rows [1][2]int }
	const count = "MATCH (s:Session) WITH count(s) AS sessions MATCH (c:ToolCall) RETURN sessions, count(c)"
	if err := s.call(ctx, http.MethodPost, "/graph/query", map[string]any{"query": count}, &graph); err != nil {
		return err
	}
	return errors.Join(s.checkEvents(ctx),
		expect("sessions in the graph", graph.Rows[0][0], s.sent.Sessions), expect("tool calls in the graph", graph.Rows[0][1], s.sent.ToolCalls))
}

func (s *system) call(ctx context.Context, method, path string, in, out any) (err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, s.api+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if body, err = fetch(req); err != nil {
		return err
	}
	return json.Unmarshal(body, out)
}
