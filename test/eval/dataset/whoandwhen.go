package dataset

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers/parse"
)

// teamLog is what a run of Who&When says, less its labels.
type teamLog struct {
	Question string
	History  []entry
	Prompts  map[string]string `json:"system_prompt"`
}

type entry struct{ Role, Name, Content string }

// WhoAndWhen reads a folder of who-and-when.
func WhoAndWhen(root, folder string) (runs []Run, err error) {
	for _, path := range files(filepath.Join(root, "who-and-when", folder), "") {
		var record struct {
			teamLog
			Task  string `json:"question_ID"`
			Agent string `json:"mistake_agent"`
			Step  loose  `json:"mistake_step"`
		}
		if err := readJSON(path, &record); err != nil {
			return nil, err
		}
		step, err := strconv.Atoi(string(record.Step))
		if err != nil {
			return nil, fmt.Errorf("%s: mistake_step: %w", path, err)
		}
		runs = append(runs, Run{Name: filepath.Base(path), Task: record.Task, Failed: true, Agent: record.Agent, Step: step, Telemetry: record.write})
	}
	return runs, nil
}

// AgentRxTeams gives the hand-crafted runs of Who&When that AgentRx labels, with its root causes.
func AgentRxTeams(root string) (runs []Run, err error) {
	causes, err := rootCauses(filepath.Join(root, "agentrx"), "magentic_one_ground_truth") //nolint:misspell // a product name
	if err != nil {
		return nil, err
	}
	all, err := WhoAndWhen(root, "hand-crafted")
	for _, run := range all {
		if cause, labelled := causes[run.Task]; labelled {
			run.Agent, run.Step = cause.Agent, cause.Step
			runs = append(runs, run)
		}
	}
	return runs, err
}

var (
	toolWorkers = []string{"Computer_terminal", "ComputerTerminal", "WebSurfer", "FileSurfer"}
	badExit     = regexp.MustCompile(`^exitcode: -?[1-9]|^[^\n]*exit code: -?[1-9]`)
	exitLine    = regexp.MustCompile(`^exitcode: .*\nCode output:`)
	codeBlock   = regexp.MustCompile("(?s)```.*?```")
)

// team writes a log entry by entry.
type team struct {
	teamLog
	session *script.Session
	root    *script.Span
	// run is that of the speaker, the last agent that was not delegated to. delegation is its open call, if any.
	run, delegation *script.Span
	speaker, brief  string
}

func (log teamLog) write() *script.Session {
	t := &team{teamLog: log, session: script.New(script.GenAI)}
	t.root = t.session.Turn()
	for i, e := range log.History {
		t.session.Mark = i
		switch name, to := e.speaker(); {
		case name == "human":
		case t.delegation != nil && name != t.speaker:
			t.work(t.delegation.Agent(name), i, t.brief)
		case slices.Contains(toolWorkers, name) && t.run != nil:
			t.work(t.run, i, codeIn(log.History[i-1]))
		default:
			t.speak(i, name, to)
		}
	}
	return t.session
}

func codeIn(e entry) string { return strings.Join(codeBlock.FindAllString(e.Content, -1), "\n") }

// speaker reads "A (-> B)" as A delegating to B.
func (e entry) speaker() (name, to string) {
	name, note, _ := strings.Cut(cmp.Or(e.Name, e.Role), " (")
	if to, delegates := strings.CutPrefix(note, "-> "); delegates {
		return name, strings.TrimSuffix(to, ")")
	}
	return name, ""
}

func (t *team) speak(i int, name, to string) {
	if name != t.speaker {
		t.run, t.speaker = t.root.Agent(name), name
	}
	reply := parse.Message{Role: parse.RoleAssistant, Text: t.History[i].Content}
	if to != "" {
		arguments, _ := json.Marshal(map[string]string{"request": reply.Text}) // a map of strings
		reply.ToolCalls = []parse.ToolRequest{{ID: fmt.Sprint("call_", i), Name: to, Arguments: string(arguments)}}
	}
	if t.run.Model(t.prompt(i, name), nil, reply); to != "" {
		t.delegation, t.brief = t.run.Tool(reply.ToolCalls[0], "", false), reply.Text
	}
}

func (t *team) work(run *script.Span, i int, arguments string) {
	e := t.History[i]
	if name, _ := e.speaker(); slices.Contains(toolWorkers, name) {
		run.Tool(parse.ToolRequest{ID: fmt.Sprint("call_", i), Name: "run_" + name, Arguments: arguments}, exitLine.ReplaceAllString(e.Content, ""), badExit.MatchString(e.Content))
	} else {
		run.Model(t.prompt(i, name), nil, parse.Message{Role: parse.RoleAssistant, Text: e.Content})
	}
}

// prompt is the log so far, which every agent of a group sees.
func (t *team) prompt(end int, reader string) []parse.Message {
	prompt := append(parse.Said(parse.RoleSystem, t.Prompts[reader]), parse.Message{Role: parse.RoleUser, Text: t.Question})
	for _, e := range t.History[:end] {
		switch name, _ := e.speaker(); {
		case name == "human":
		case slices.Contains(toolWorkers, name):
			prompt = append(prompt, parse.Message{Role: parse.RoleTool, Name: name, Text: e.Content})
		default:
			prompt = append(prompt, parse.Message{Role: parse.RoleAssistant, Name: name, Text: e.Content})
		}
	}
	return prompt
}
