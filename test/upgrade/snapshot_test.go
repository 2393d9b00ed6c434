package upgrade_test

import (
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	allTime = "from=2026-01-01"
	project = "?project=shop&person=ann"
)

var (
	exact = leeway{}
	// content is what is inferred from payloads, of which a later release may find more.
	content = leeway{fuller: true, ignore: []string{"redacted"}}
	// problems are derived from the records: their ids and wording may change, but not their counts and marks.
	problems = leeway{unordered: true, ignore: []string{"id", "fingerprint", "brief"}}
	// comparisons of old records keep their figures. What is concluded from those follows today's rules.
	comparisons = leeway{
		ignore: []string{"verdict", "reasons", "caveats", "change_percent", "fixed", "new", "unchecked"},
	}
)

// snapshot is what the release answered in one workspace.
type snapshot struct {
	client
	readings []reading
}

type reading struct {
	method, path string
	in           object
	leeway       leeway
	status       int
	value        any
}

// read makes the reading's request. It takes JSON Lines and events as lists, and leaves other text as it is.
func (r reading) read(c client) (status int, value any) {
	c.t.Helper()
	a := c.try(r.method, r.path, r.in)
	mediaType, _, _ := strings.Cut(a.header.Get("Content-Type"), ";")
	switch mediaType {
	case "application/json":
		return a.status, parse[any](c.t, a.body)
	case "application/problem+json":
		return a.status, nil
	case "application/jsonl", "text/event-stream":
		var values []any
		for line := range strings.Lines(a.body) {
			if line = strings.TrimPrefix(line, "data: "); strings.HasPrefix(line, "{") {
				values = append(values, parse[any](c.t, line))
			}
		}
		return a.status, values
	}
	return a.status, a.body
}

func (s *snapshot) keep(r reading) {
	s.t.Helper()
	r.status, r.value = r.read(s.client)
	if r.status != http.StatusOK && r.status != http.StatusNotFound && r.status != http.StatusGone {
		s.t.Fatalf("the release answers %s %s with %d", r.method, r.path, r.status)
	}
	s.readings = append(s.readings, r)
}

func (s *snapshot) add(l leeway, paths ...string) {
	s.t.Helper()
	for _, path := range paths {
		s.keep(reading{method: http.MethodGet, path: path, leeway: l})
	}
}

// compare asks everything again, of the server that runs now.
func (s *snapshot) compare(c client) (r report) {
	s.t.Helper()
	for _, old := range s.readings {
		where := c.workspace + " " + old.path + " "
		status, value := old.read(c)
		if status != old.status {
			r.add(where, "answers %d, and answered %d", status, old.status)
			continue
		}
		r = append(r, old.leeway.compare(where, old.value, value)...)
	}
	return r
}

// takeSnapshot reads all that a workspace holds.
func takeSnapshot(c client) *snapshot {
	c.t.Helper()
	s := &snapshot{client: c}
	s.addTelemetry()
	s.addMarks()
	s.addAnalyses()
	s.add(exact, "/caller", "/auth", "/workspaces", "/keys", "/settings", "/setup", "/alerts", "/dead-letters",
		"/talks", "/tasks"+project, "/memories"+project, "/rules"+project, "/handover"+project+"&agent_id=coder")
	for _, id := range c.values("/alerts", "items.#.id") {
		s.add(exact, "/alerts/"+id+"/deliveries")
	}
	for _, id := range c.values("/tasks"+project, "items.#.id") {
		s.add(exact, "/tasks/"+id+project)
	}
	for _, id := range c.values("/talks", "items.#.id") {
		s.add(exact, "/talks/"+id, "/talks/"+id+"/events")
	}
	s.add(leeway{ignore: []string{"stages", "declined"}}, "/status") // each new parser gives its reason
	s.add(leeway{fuller: true, ignore: []string{"description"}}, "/heart")
	s.add(leeway{fuller: true}, "/audit?limit=1000") // each export adds to it
	return s
}

// addTelemetry reads what follows from the events alone.
func (s *snapshot) addTelemetry() {
	s.t.Helper()
	s.add(exact, "/sessions", "/sessions?has_errors=true", "/sessions?runtime=adk", "/sessions?tool=issue_refund",
		"/sessions?agent=clerk", "/sessions?attribute=team=billing", "/filters",
		"/usage.csv?"+allTime, "/agents?"+allTime, "/tools?"+allTime)
	for _, group := range []string{"model", "user", "agent,service", "service", "day"} {
		s.add(exact, "/usage?"+allTime+"&group_by="+group)
	}
	for _, word := range []string{"refund", "walrus", "declined"} {
		// The same turns are found, but within each the step that first said the word, in any of its forms.
		ofTheStep := []string{"snippet", "match", "field", "span_id", "name", "agent", "time"}
		s.add(leeway{unordered: true, ignore: ofTheStep}, "/search?q="+word)
	}
	s.add(leeway{unordered: true}, "/network")
	for _, node := range s.values("/network", `nodes.#(kind=="tool")#.id`) {
		s.add(leeway{unordered: true}, "/network/steps?node="+url.QueryEscape(node))
	}
	s.keep(reading{method: http.MethodPost, path: "/graph/query", leeway: leeway{unordered: true}, in: object{
		"query": "MATCH (t:Tool)<-[:USES]-(:ToolCall)-[:IN_TRACE]->(:Trace)-[:IN_SESSION]->(s:Session) " +
			"RETURN s.id + ' ' + t.name AS used",
	}})
	for _, id := range s.sessions() {
		path := "/sessions/" + id
		s.add(exact, path, path+"/context", path+"/logs", path+"/metrics")
		s.add(content, path+"/conversation?limit=1000", path+"/export", path+"/reopen")
		for _, trace := range s.values(path, "traces.#.trace_id") {
			s.addTrace("/traces/" + trace)
		}
	}
}

func (s *snapshot) addTrace(path string) {
	s.t.Helper()
	s.add(exact, path, path+"/logs")
	// The last span of each kind and status stands for the rest, to save time.
	samples := map[string]string{}
	for _, span := range gjson.Get(s.try(http.MethodGet, path, nil).body, "spans").Array() {
		samples[span.Get("kind").Str+span.Get("status").Str] = span.Get("span_id").Str
	}
	for _, span := range samples {
		s.add(content, path+"/spans/"+span)
	}
}

func (s *snapshot) addMarks() {
	s.t.Helper()
	s.add(exact, "/inbox", "/sessions?state=closed", "/sessions?label=refunds", "/sessions?flagged=true",
		"/sessions?assignee=ann", "/sessions?severity=low")
	for _, name := range s.values("/sessions", "items.#.name") {
		s.add(exact, "/sessions/"+name, "/sessions/"+name+"/notes")
	}
}

func (s *snapshot) addAnalyses() {
	s.t.Helper()
	s.add(exact, "/records", "/records?latest=true")
	s.add(leeway{ignore: []string{"score"}}, "/trends?"+allTime) // a mean leaves out the records that lack a score
	records := s.values("/records", "items.#.id")
	for _, id := range records {
		path := "/records/" + id
		s.add(exact, path, path+"/evidence")
		for _, cited := range s.get(path).Get("findings.#.evidence|@flatten").Array() {
			s.add(content, path+"/traces/"+cited.Get("trace_id").Str+"/spans/"+cited.Get("span_id").Str)
		}
	}
	if len(records) > 1 {
		s.add(comparisons, "/comparisons?before="+records[0]+"&after="+records[1])
	}
	const everyStatus = "/problems?status=open&status=acknowledged&status=fixed&status=verified&status=dismissed"
	s.add(problems, everyStatus)
	for _, id := range s.values(everyStatus, "items.#.id") {
		s.add(problems, "/problems/"+id)
	}
}

// telemetrySnapshot is for a workspace that got the same events at another time, under other names.
func telemetrySnapshot(c client) *snapshot {
	c.t.Helper()
	s := &snapshot{client: c}
	s.addTelemetry()
	for i := range s.readings {
		if strings.HasPrefix(s.readings[i].path, "/sessions") {
			dropInboxFields(s.readings[i].value)
		}
	}
	return s
}

// dropInboxFields takes from the sessions in an answer what depends on when they came.
func dropInboxFields(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropInboxFields(item)
		}
	case object:
		dropInboxFields(value["items"])
		if _, isSession := value["placeholder"]; isSession {
			maps.DeleteFunc(value, func(field string, _ any) bool {
				return field == "name" || field == "updated" || field == "analysis"
			})
		}
	}
}
