package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/test/load"
)

// A contest is one read, as each side's own pages make it. Phoenix is not asked for the annotations that its pages also fetch.
type contest struct {
	name string
	// ours is a path and theirs a GraphQL selection on the project. Both have %s where the subject goes.
	ours, theirs string
	// ourItems and theirItems lead to the list in each answer, which must not be empty.
	ourItems, theirItems string
	subject              func(traces []string, random *rand.Rand) string
}

const (
	phoenixSessions = `sessions(first: 50, sort: {col: startTime, dir: desc}) { edges { node { id sessionId userId numTraces startTime endTime
		firstInput { truncatedValue } lastOutput { truncatedValue } tokenUsage { total } costSummary { total { cost } } } } }%s`
	phoenixTrace = `trace(traceId: "%s") { projectSessionId latencyMs numSpans costSummary { total { cost } } spans(first: 1000) { edges { node {
		id spanId name spanKind statusCode startTime endTime parentId latencyMs tokenCountTotal costSummary { total { cost } } } } } }`
	phoenixSearch = `spans(first: 50, sort: {col: startTime, dir: desc}, filterCondition: "'%[1]s' in input.value or '%[1]s' in output.value") { edges { node {
		id spanId name spanKind statusCode startTime latencyMs trace { traceId } input { truncatedValue } output { truncatedValue } } } }`
)

func wordRanked(from, to int) func([]string, *rand.Rand) string {
	return func(_ []string, random *rand.Rand) string { return load.Word(from + random.IntN(to-from)) }
}

var contests = []contest{
	{"Open a trace", "/traces/%s", phoenixTrace, "spans", "trace.spans.edges", func(traces []string, random *rand.Rand) string { return traces[random.IntN(len(traces))] }},
	{"List 50 sessions", "/sessions?limit=50%s", phoenixSessions, "items", "sessions.edges", func([]string, *rand.Rand) string { return "" }},
	{"Search for a common word", "/search?limit=50&q=%s", phoenixSearch, "items", "spans.edges", wordRanked(20, 150)},
	{"Search for a rare word", "/search?limit=50&q=%s", phoenixSearch, "items", "spans.edges", wordRanked(2_000, 5_000)},
}

// phoenixReads gives both sides the same spans, and then asks each in turn.
func (b *bench) phoenixReads(ctx context.Context, loads []string) error {
	if b.NoPeers {
		return nil
	}
	heading("Load", "Read", "Synapsee, ms", "Phoenix, ms", "Ratio")
	for _, name := range loads {
		w, err := prepare(load.Options{Name: name, Seed: b.Seed, Events: cmp.Or(b.Events, 50_000), Over: history})
		if err != nil {
			return err
		}
		err = b.use(ctx, phoenix, func(ctx context.Context, theirs *system) error {
			if _, err := b.ingest(ctx, theirs, phoenix.name, w); err != nil {
				return err
			}
			return b.use(ctx, analysing, func(ctx context.Context, ours *system) error {
				if _, err := b.ingest(ctx, ours, analysing.name, w); err != nil {
					return err
				}
				return b.holdContests(ctx, name, ours, theirs)
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) holdContests(ctx context.Context, loadName string, ours, theirs *system) error {
	var units []struct {
		Trace string `ch:"unit"`
	}
	if err := ours.clickHouse.Select(ctx, &units, "SELECT DISTINCT unit FROM synapsee.units WHERE active AND runtime = ? ORDER BY unit", loadName); err != nil {
		return err
	}
	var traces []string
	for _, u := range units {
		traces = append(traces, u.Trace)
	}
	projects, _, err := timeRequest(ctx, graphQL(theirs, `{ projects { edges { node { id traceCount } } } }`))
	if err != nil {
		return err
	}
	fullest := slices.MaxFunc(gjson.GetBytes(projects, "data.projects.edges.#.node").Array(), func(a, b gjson.Result) int {
		return cmp.Compare(a.Get("traceCount").Int(), b.Get("traceCount").Int())
	})
	if held := int(fullest.Get("traceCount").Int()); held < len(traces) {
		return fmt.Errorf("the fullest of Phoenix's projects has %d of the %d traces", held, len(traces))
	}
	random := rand.New(rand.NewPCG(b.Seed, 0))
	for _, c := range contests {
		var ourTimes, theirTimes sample
		var ourItems, theirItems int64
		for range 10 * b.Runs {
			subject := c.subject(traces, random)
			ourAnswer, ourTime, err1 := timeRequest(ctx, request{url: ours.api + "/api/v1" + fmt.Sprintf(c.ours, subject)})
			theirAnswer, theirTime, err2 := timeRequest(ctx, graphQL(theirs, `{ node(id: "`+fullest.Get("id").Str+`") { ... on Project { `+fmt.Sprintf(c.theirs, subject)+` } } }`))
			if err := errors.Join(err1, err2); err != nil {
				return err
			}
			if failed := gjson.GetBytes(theirAnswer, "errors"); failed.Exists() {
				return fmt.Errorf("%s: Phoenix says %.300s", c.name, failed)
			}
			ourTimes, ourItems = append(ourTimes, ourTime), ourItems+gjson.GetBytes(ourAnswer, c.ourItems+".#").Int()
			theirTimes, theirItems = append(theirTimes, theirTime), theirItems+gjson.GetBytes(theirAnswer, "data.node."+c.theirItems+".#").Int()
		}
		if ourItems == 0 || theirItems == 0 {
			return fmt.Errorf("%s: Synapsee gave %d items, and Phoenix %d", c.name, ourItems, theirItems)
		}
		line(loadName, fmt.Sprintf("%s (items: %d and %d)", c.name, ourItems, theirItems), ourTimes, theirTimes, ratio(theirTimes, ourTimes))
	}
	return nil
}

// request is a GET, or with a body a POST.
type request struct {
	url  string
	body []byte
}

func graphQL(of *system, query string) request {
	body, _ := json.Marshal(map[string]string{"query": strings.TrimSpace(query)}) // strings always encode
	return request{"http://" + of.otlpHTTP + "/graphql", body}
}

func timeRequest(ctx context.Context, r request) (answer []byte, ms float64, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, bytes.NewReader(r.body))
	if err != nil {
		return nil, 0, err
	}
	if r.body != nil {
		req.Method, req.Header = http.MethodPost, http.Header{"Content-Type": {"application/json"}}
	}
	begun := time.Now()
	answer, err = fetch(req)
	return answer, float64(time.Since(begun)) / float64(time.Millisecond), err
}
