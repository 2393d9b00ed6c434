package parsertest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Truth is a truth.json: what the script of a run knows to have happened.
type Truth struct {
	Runtime   string                           `json:"runtime"`
	Versions  map[string]string                `json:"versions"`
	Settings  struct{ Instrumentation string } `json:"settings"`
	Sessions  []string                         `json:"sessions"`
	Agents    []string                         `json:"agents"`
	ToolCalls []struct {
		Agent, Tool string
		OK          bool
	} `json:"tool_calls"`
	Delegations  []struct{ From, To string } `json:"delegations"`
	Messages     []struct{ From, To string } `json:"messages"`
	ModelCalls   int64                       `json:"model_calls"`
	InputTokens  int64                       `json:"input_tokens"`
	OutputTokens int64                       `json:"output_tokens"`
	// These parts of the two counts above are compared where they are given.
	CacheReadTokens  *int64 `json:"cache_read_tokens"`
	CacheWriteTokens *int64 `json:"cache_write_tokens"`
	ReasoningTokens  *int64 `json:"reasoning_tokens"`
	// Ending is set for a story that is about how its run ends.
	Ending *Ending `json:"ending"`
	// NotInTelemetry explains what cannot be known. Where an entry starts with a key and a colon,
	// as in "agents: ...", that key's names are not compared, though its counts are.
	NotInTelemetry []string `json:"not_in_telemetry"`
	// AsTelemetryShows replaces keys, where the telemetry shows something other than the truth.
	AsTelemetryShows json.RawMessage `json:"as_telemetry_shows"`
}

// Truth gives nil for a case that has none.
func (c Case) Truth(t testing.TB) *Truth {
	t.Helper()
	return ReadTruth(t, filepath.Join(c.Dir, "truth.json"))
}

// ReadTruth gives nil if there is no such file.
func ReadTruth(t testing.TB, path string) *Truth {
	t.Helper()
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var truth Truth
	if err == nil {
		err = json.Unmarshal(data, &truth)
	}
	if err == nil && truth.AsTelemetryShows != nil {
		err = json.Unmarshal(slices.Clone(truth.AsTelemetryShows), &truth)
	}
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return &truth
}

// Hides tells whether the names under a key, such as "sessions", are not in the telemetry.
func (truth *Truth) Hides(key string) bool {
	return slices.ContainsFunc(truth.NotInTelemetry, func(entry string) bool { return strings.HasPrefix(entry, key+":") })
}

type totals struct {
	Sessions, Agents                      []string
	ToolCalls, Delegations                map[string]int64
	ModelCalls, InputTokens, OutputTokens int64
}

func (truth *Truth) toolKey(agent, tool string, ok bool) string {
	outcome := map[bool]string{true: "ok", false: "failed"}[ok]
	if truth.Hides("tool_calls") {
		return outcome
	}
	return agent + " " + tool + " " + outcome
}

func (truth *Truth) delegationKey(from, to string) string {
	if truth.Hides("delegations") {
		return "any"
	}
	return from + " > " + to
}

func (truth *Truth) checkBucket(t testing.TB, key string, want *int64, got int64) {
	t.Helper()
	if want != nil && !truth.Hides(key) && got != *want {
		t.Errorf("against truth.json: %s = %d, want %d", key, got, *want)
	}
}

// Check compares the figures of all the sessions that a case made, by id, with the truth.
func (truth *Truth) Check(t testing.TB, sessions map[string]apitypes.Figures) {
	t.Helper()
	want := totals{
		slices.Clone(truth.Sessions), slices.Clone(truth.Agents), map[string]int64{}, map[string]int64{}, truth.ModelCalls,
		truth.InputTokens, truth.OutputTokens,
	}
	for _, call := range truth.ToolCalls {
		want.ToolCalls[truth.toolKey(call.Agent, call.Tool, call.OK)]++
	}
	for _, d := range truth.Delegations {
		want.Delegations[truth.delegationKey(d.From, d.To)]++
	}
	got := totals{ToolCalls: map[string]int64{}, Delegations: map[string]int64{}}
	var tokens resolve.Tokens
	for id, f := range sessions {
		tokens.Add(f.Tokens)
		got.Sessions, got.Agents = append(got.Sessions, id), append(got.Agents, f.Agents...)
		got.ModelCalls, got.InputTokens, got.OutputTokens = got.ModelCalls+f.ModelCalls, got.InputTokens+f.InputTokens,
			got.OutputTokens+f.OutputTokens
		for _, use := range f.Tools {
			for ok, count := range map[bool]int64{true: use.Calls - use.Failures, false: use.Failures} {
				if count > 0 {
					got.ToolCalls[truth.toolKey(use.Agent, use.Tool, ok)] += count
				}
			}
		}
		for _, d := range f.Delegations {
			got.Delegations[truth.delegationKey(d.From, d.To)] += d.Count
		}
	}
	truth.checkBucket(t, "cache_read_tokens", truth.CacheReadTokens, tokens.CacheRead)
	truth.checkBucket(t, "cache_write_tokens", truth.CacheWriteTokens, tokens.CacheWrite)
	truth.checkBucket(t, "reasoning_tokens", truth.ReasoningTokens, tokens.Reasoning)
	for _, side := range []*totals{&want, &got} {
		for key, names := range map[string]*[]string{"sessions": &side.Sessions, "agents": &side.Agents} {
			*names = slices.Compact(slices.Sorted(slices.Values(*names)))
			if truth.Hides(key) {
				*names = nil
			}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("against truth.json (-want +got):\n%s", diff)
	}
}
