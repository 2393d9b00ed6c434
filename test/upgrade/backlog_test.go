package upgrade_test

import (
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/proxy"
	"github.com/synapsee/synapsee/test/stack"
)

// backlog is a workspace whose sessions the release leaves at each step of the way.
type backlog struct {
	client
	hook *webhook
	// The exports are named after how far the release takes them. sources has those that stay in each source's topics.
	analysed, stored, parsed, raw []export
	sources                       map[string][]export
}

func newBacklog(c client) *backlog {
	// The release makes a record of the start of these two. The rest of one is stored, and that of the other waits.
	grown := recording(c.t, "claudecode/resume")
	split := recording(c.t, "adk/transfer")
	return &backlog{
		client:   c,
		analysed: slices.Concat(grown[:2], split[:3]),
		stored: slices.Concat(grown[2:], recording(c.t, "claudecode/mcp-tool"),
			[]export{failedRun("stored", "ann", "charge")}),
		parsed: slices.Concat(split[3:4], recording(c.t, "claudecode/default-settings"),
			recording(c.t, "genai/pydantic-ai-delegation")),
		raw: slices.Concat(recording(c.t, "claudecode/subagents"),
			recording(c.t, "openaiagents/travel-openinference")),
		sources: map[string][]export{
			"":            slices.Concat(split[4:], recording(c.t, "claudecode/errors")),
			"claude-code": recording(c.t, "claudecode/background-nested"),
			"adk":         slices.Concat(recording(c.t, "adk/python-agent-tool-built-in"), unclaimed()),
			"langgraph":   slices.Concat(recording(c.t, "langgraph/python-loop-langsmith"), unclaimed()),
			customSource:  append(unclaimed(), failedRun("custom", "bob", "pack")),
		},
	}
}

// unclaimed is a log record and a data point of no session.
func unclaimed() []export {
	const at = `"timeUnixNano": "1784192400000000000"`
	logs := `{"resourceLogs": [{"scopeLogs": [{"logRecords": [{` + at + `, "body": {"stringValue": "up"}}]}]}]}`
	metric := `{"name": "load", "gauge": {"dataPoints": [{` + at + `, "asInt": "1"}]}}`
	metrics := `{"resourceMetrics": [{"scopeMetrics": [{"metrics": [` + metric + `]}]}]}`
	return []export{{"logs", "application/json", []byte(logs)}, {"metrics", "application/json", []byte(metrics)}}
}

// sendAll sends everything to a workspace in which nothing is held up, to learn what the release makes of it.
func (w *backlog) sendAll(control client) {
	control.send(slices.Concat(w.analysed, w.stored, w.parsed, w.raw)...)
	w.sendToSources(control, "http://"+w.OTLPHTTP)
}

func (w *backlog) sendToSources(c client, gateway string) {
	for source, exports := range w.sources {
		c.sendTo(strings.TrimSuffix(gateway+"/"+source, "/"), exports...)
	}
}

func (w *backlog) sendTelemetry() {
	w.hook = addAlert(w.client, object{"tokens": 1})
	w.send(w.analysed...)
}

// leaveUnanalysed needs a server that does not get to analysing. It also leaves an alert's message undelivered.
func (w *backlog) leaveUnanalysed() {
	w.hook.down.Store(true)
	w.send(w.stored...)
	w.awaitIdle()
	w.expect("the analyses", w.values("/sessions", "items.#.analysis.state"),
		[]string{"analysed", "not_analysed", "not_analysed", "outdated"})
	w.eventually(func() error { return same("a message was refused", w.hook.refused.Load() > 0, true) })
}

// fillTopics runs the release's services apart, and stops them one by one from the last. It gives resend the gateway.
func (w *backlog) fillTopics(resend func(gateway string)) {
	// While `up` waits for an engine, it serves the others and starts no service.
	release := releaseBinary(w.t)
	w.launch(release, "--falkordb-url", "redis://"+proxy.Start(w.t, "", nil).Addr, "--engine-wait=10m")
	w.eventually(func() error { return same("up runs", w.Manifest(w.t).PIDs.Stack, w.process.PID()) })
	broker := w.openBroker()
	defer broker.Close()

	tables := must.Get(url.Parse(w.Manifest(w.t).ClickHouseURL))
	direct := tables.String()
	line := proxy.Start(w.t, tables.Host, nil)
	tables.Host = line.Addr
	service := func(address string, args ...string) *stack.Process {
		env := []string{"SYNAPSEE_SOURCE=" + customSource, "SYNAPSEE_SESSION_ATTRIBUTE=team"}
		process := stack.StartBinary(w.t, release, env, append(args, w.KafkaFlags(w.t)...)...)
		process.AwaitReady(w.t, "http://"+address)
		return process
	}
	address := stack.FreeAddress(w.t)
	parser := service(address, "parser", "--listen", address)
	address = stack.FreeAddress(w.t)
	decoder := service(address, "decoder", "--listen", address, "--clickhouse-url", tables.String())
	address = stack.FreeAddress(w.t)
	gateway := service(address, "gateway", "--otlp-http", address, "--otlp-grpc", stack.FreeAddress(w.t),
		"--clickhouse-url", direct)
	endpoint := "http://" + address

	w.sendTo(endpoint, w.parsed...)
	w.awaitCaughtUp(broker, "synapsee.decoder", "synapsee.raw-writer", "synapsee.parser")
	parser.Stop(syscall.SIGTERM)

	line.Point("") // the raw writer shares the decoder's process, and only it needs ClickHouse
	w.sendTo(endpoint, w.raw...)
	w.awaitCaughtUp(broker, "synapsee.decoder")
	decoder.Stop(syscall.SIGKILL) // it would wait for ClickHouse

	w.sendToSources(w.client, endpoint)
	resend(endpoint)
	gateway.Stop(syscall.SIGTERM)

	for topic := range must.Get(broker.ListTopics(w.t.Context())) {
		for _, group := range readers(topic) {
			if w.lag(broker, group)[topic] == 0 {
				w.t.Fatalf("nothing waits for %s in %s", group, topic)
			}
		}
	}
	w.stop()
}

func readers(topic string) []string {
	switch topic {
	case "synapsee.raw":
		return []string{"synapsee.raw-writer", "synapsee.parser"}
	case "synapsee.parsed":
		return []string{"synapsee.ingestor"}
	case "synapsee.dead":
		return []string{"synapsee.dead-retried.team"}
	}
	return []string{"synapsee.decoder"}
}

func (w *backlog) openBroker() *kadm.Client {
	engines := w.Manifest(w.t)
	account := plain.Auth{User: engines.KafkaUser, Pass: engines.KafkaPassword}
	return must.Get(kadm.NewOptClient(kgo.SeedBrokers(engines.KafkaBroker), kgo.SASL(account.AsMechanism())))
}

// lag counts, for each topic of a group, the records past its commits.
func (w *backlog) lag(broker *kadm.Client, group string) map[string]int64 {
	ends := must.Get(broker.ListEndOffsets(w.t.Context()))
	commits := must.Get(broker.FetchOffsets(w.t.Context(), group))
	lag := map[string]int64{}
	ends.Each(func(end kadm.ListedOffset) {
		commit, _ := commits.Lookup(end.Topic, end.Partition)
		if waiting := end.Offset - max(0, commit.At); waiting > 0 && slices.Contains(readers(end.Topic), group) {
			lag[end.Topic] += waiting
		}
	})
	return lag
}

func (w *backlog) awaitCaughtUp(broker *kadm.Client, groups ...string) {
	for _, group := range groups {
		w.eventually(func() error { return same("the lag of "+group, w.lag(broker, group), map[string]int64{}) })
	}
}

// checkAnalysed wants for each session one record of all its events, and one alert.
func (w *backlog) checkAnalysed(released []string) {
	w.awaitAnalysed()
	var alerts []string
	for _, session := range w.get("/sessions").Get("items").Array() {
		id := session.Get("id").Str
		// A session may be analysed while a part of it is still on its way, but never twice at one size.
		var sizes []int64
		for _, record := range w.values("/records?session="+id, "items.#.id") {
			sizes = append(sizes, w.get("/records/"+record).Get("provenance.events").Int())
		}
		slices.Sort(sizes)
		w.expect("the events in each record of "+id, sizes, slices.Compact(slices.Clone(sizes)))
		alerts = append(alerts, "session.tokens "+id)
	}
	for _, record := range released {
		w.get("/records/" + record)
	}
	slices.Sort(alerts)
	w.eventually(func() error { return same("alerts", w.hook.received(), alerts) })
}
