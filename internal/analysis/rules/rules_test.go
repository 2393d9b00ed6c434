package rules_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/synapsee/synapsee/internal/analysis/rules"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/parsers/parsertest"
)

// testCase is a file testdata/<rule>/<name>.yaml: a run of the agent "helper", and the rules that must fire on it.
// One that wants none is a sound run that a careless rule would flag.
type testCase struct {
	System       string
	Tools        []string
	ToolsOf      map[string][]string `yaml:"tools_of"`
	Descriptions map[string]string
	Steps        []step
	Want         []string
}

// step has one of its fields set.
type step struct {
	User, Reply string
	// Call and Fail are a tool's name, its arguments, and its result or error.
	Call, Fail []string
	// Delegate is an agent's name and its brief. Steps are what that agent does.
	Delegate []string
	Steps    []step
	// Summarise replaces the history.
	Summarise string
	// Throw ends the run with an error, in a span of the name Node if that is given.
	Throw, Node string
}

func (c testCase) agent(name, system string, tools []string) *script.Agent {
	agent := &script.Agent{Name: name, System: system}
	for _, tool := range tools {
		agent.Tools = append(agent.Tools, parse.Tool{Name: tool, Description: c.Descriptions[tool]})
	}
	return agent
}

func (c testCase) play(session *script.Session, agent *script.Agent, steps []step) {
	for _, s := range steps {
		switch {
		case s.User != "":
			agent.Hear(session, s.User)
		case s.Call != nil:
			agent.Call(s.Call[0], s.Call[1], s.Call[2])
		case s.Fail != nil:
			agent.Fail(s.Fail[0], s.Fail[1], s.Fail[2])
		case s.Delegate != nil:
			worker := c.agent(s.Delegate[0], "", c.ToolsOf[s.Delegate[0]])
			agent.Delegate(*worker, s.Delegate[1], func(worker *script.Agent) { c.play(session, worker, s.Steps) })
		case s.Summarise != "":
			agent.History = parse.Said(parse.RoleAssistant, s.Summarise)
		case s.Node != "":
			agent.Span().Start(s.Node).Throw(s.Throw)
		case s.Throw != "":
			agent.Span().Throw(s.Throw)
		default:
			agent.Reply(s.Reply)
		}
	}
}

func (c testCase) fired(t *testing.T, shape script.Shape) (ids []string) {
	session := script.New(shape)
	c.play(session, c.agent("helper", c.System, c.Tools), c.Steps)
	played, err := session.Conversation()
	if err != nil {
		t.Fatal(err)
	}
	results, applied := rules.Apply(played, rules.Context{})
	for _, area := range rules.Areas {
		for _, f := range results[area].Findings {
			t.Log(f.What)
			ids = append(ids, f.Rule)
			if applied[f.Rule] == 0 {
				t.Errorf("%s fired, but does not count as applied", f.Rule)
			}
		}
	}
	return slices.Compact(ids)
}

func readCase(t *testing.T, path string) (c testCase) {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	decoder := yaml.NewDecoder(file)
	decoder.KnownFields(true)
	if err := decoder.Decode(&c); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return c
}

func TestCases(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*/*.yaml")
	shown := map[string]bool{}
	for _, path := range paths {
		c, rule := readCase(t, path), filepath.Base(filepath.Dir(path))
		shown[rule] = shown[rule] || slices.Contains(c.Want, rule)
		for _, shape := range script.Shapes {
			t.Run(rule+"/"+filepath.Base(path)+"/"+shape.Name, func(t *testing.T) {
				if got := c.fired(t, shape); !slices.Equal(got, c.Want) {
					t.Errorf("rules = %v, want %v", got, c.Want)
				}
			})
		}
	}
	for _, rule := range rules.All {
		// Cases have no times, token counts or finish reasons. The tests of the analysis show the rules that need them.
		if !shown[rule.ID] && rule.Area != record.Efficiency && rule.ID != "reply_cut_off" {
			t.Errorf("testdata/%s has no case on which the rule fires", rule.ID)
		}
	}
}

func TestEachRuleIsListedOnceAndDocumented(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(parsertest.Root(t), "docs/analysis.md"))
	if err != nil {
		t.Fatal(err)
	}
	listed := map[string]bool{}
	for _, rule := range rules.All {
		if listed[rule.ID] || !strings.Contains(string(manual), "`"+rule.ID+"`") {
			t.Errorf("%s is listed twice, or is not in docs/analysis.md", rule.ID)
		}
		listed[rule.ID] = true
	}
}
