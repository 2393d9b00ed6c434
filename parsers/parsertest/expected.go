package parsertest

import (
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/resolve"
)

// Expected is an expect.json: the part of a session's summary and conversation that a case is about.
type Expected struct {
	Why     string `json:"why"`
	Session string `json:"session"`
	// Summary has fields of the API's session. "tokens.cache_read" names a nested one. An object needs only the keys
	// given, and a list may be in any order.
	Summary map[string]any `json:"summary"`
	// Has and Lacks are looked for in the text, arguments, result and error of the conversation's entries.
	Has   []string `json:"conversation_has"`
	Lacks []string `json:"conversation_lacks"`
	// Entries each match an entry of the conversation, in the way of Summary, and NoEntries match none.
	Entries   []any `json:"entries"`
	NoEntries []any `json:"no_entries"`
}

// CheckExpected compares the case with its expect.json, if it has one.
func (c Case) CheckExpected(t testing.TB) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(c.Dir, "expect.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	var want Expected
	if err == nil {
		decoder := json.NewDecoder(strings.NewReader(string(data)))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&want)
	}
	if err != nil {
		t.Fatalf("expect.json: %v", err)
	}
	prices, err := pricing.Load(pricing.Config{})
	if err != nil {
		t.Fatal(err)
	}
	read := c.Conversation(t)
	want.checkSummary(t, read.Units, prices)
	want.checkEntries(t, apitypes.EntriesOf(read, prices, nil))
}

func (want *Expected) checkSummary(t testing.TB, units []*resolve.Resolved, prices *pricing.Table) {
	t.Helper()
	var summaries []*resolve.Summary
	for _, unit := range units {
		if want.Session == "" || unit.Summary.Session == want.Session {
			summaries = append(summaries, &unit.Summary)
		}
	}
	sum := resolve.Sum(summaries)
	if !sum.Active {
		t.Errorf("against expect.json: there is no session %s", want.Session)
		return
	}
	session := apitypes.Session{
		Provenance: apitypes.Provenance{
			Runtime: sum.Runtime, Service: sum.Service, User: sum.User, Environment: sum.Environment, Build: sum.Build,
		},
		Composition: sum.Composition, Figures: apitypes.FiguresOf(&sum), HiddenBy: sum.HiddenBy,
	}
	var bill pricing.Bill
	for i, use := range sum.Models {
		bill.Add(prices, &sum.Models[i])
		session.Models = append(session.Models, use.Model)
	}
	session.Cost = bill.Cost()
	session.Models = slices.Compact(slices.Sorted(slices.Values(session.Models)))
	summary := asJSON(t, session)
	for field, value := range want.Summary {
		got := summary
		for key := range strings.SplitSeq(field, ".") {
			object, _ := got.(map[string]any)
			got = object[key]
		}
		if !matches(value, got) {
			t.Errorf("against expect.json: %s is %v, want %v", field, got, value)
		}
	}
}

func (want *Expected) checkEntries(t testing.TB, entries []apitypes.Entry) {
	t.Helper()
	var texts []string
	for _, e := range entries {
		texts = append(texts, e.Text, e.Arguments, e.Result, e.Error)
	}
	said := strings.Join(texts, "\n")
	for _, text := range want.Has {
		if !strings.Contains(said, text) {
			t.Errorf("against expect.json: the conversation lacks %q", text)
		}
	}
	for _, text := range want.Lacks {
		if strings.Contains(said, text) {
			t.Errorf("against expect.json: the conversation has %q", text)
		}
	}
	got, _ := asJSON(t, entries).([]any)
	for _, entry := range want.Entries {
		if !holds(got, entry) {
			t.Errorf("against expect.json: no entry has %v", entry)
		}
	}
	for _, entry := range want.NoEntries {
		if holds(got, entry) {
			t.Errorf("against expect.json: an entry has %v", entry)
		}
	}
}

func asJSON(t testing.TB, value any) (decoded any) {
	t.Helper()
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &decoded)
	}
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func holds(list []any, want any) bool {
	return slices.ContainsFunc(list, func(got any) bool { return matches(want, got) })
}

func matches(want, got any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, isObject := got.(map[string]any)
		for key, value := range want {
			if !matches(value, object[key]) {
				return false
			}
		}
		return isObject
	case []any:
		list, _ := got.([]any)
		return len(list) == len(want) && !slices.ContainsFunc(want, func(item any) bool { return !holds(list, item) })
	case float64:
		number, isNumber := got.(float64)
		return isNumber && math.Abs(number-want) <= 1e-9+1e-9*math.Abs(want)
	}
	return want == got
}
