package dataset

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers/parse"
)

type chatMessage struct {
	Role, Content string
	ToolCalls     []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

// TauBench reads the folder tau-bench.
func TauBench(root string) ([]Run, error) { return chats(filepath.Join(root, "tau-bench"), "") }

// AgentRx reads the retail runs of the folder agentrx, with the root cause of those that have one.
func AgentRx(root string) ([]Run, error) {
	dir := filepath.Join(root, "agentrx")
	runs, err := chats(dir, "tau_dataset")
	if err != nil {
		return nil, err
	}
	causes, err := rootCauses(dir, "tau_ground_truth")
	for i, run := range runs {
		if cause, labelled := causes[run.Task]; labelled && run.Failed {
			runs[i].Agent, runs[i].Step = chatAgent, cause.Step
		}
	}
	return runs, err
}

// rootCauses gives the labelled agent and step by task.
func rootCauses(dir, prefix string) (map[string]Run, error) {
	causes := map[string]Run{}
	for _, path := range files(dir, prefix) {
		var labels []struct {
			Task     loose `json:"trajectory_id"`
			Failures []struct {
				ID    loose  `json:"failure_id"`
				Step  int    `json:"step_number"`
				Agent string `json:"failed_agent"`
			}
			Root struct {
				ID loose `json:"failure_id"`
			} `json:"root_cause"`
		}
		if err := readJSON(path, &labels); err != nil {
			return nil, err
		}
		for _, label := range labels {
			for _, f := range label.Failures {
				if f.ID == label.Root.ID {
					causes[string(label.Task)] = Run{Agent: f.Agent, Step: f.Step - 1}
				}
			}
		}
	}
	return causes, nil
}

const chatAgent = "assistant"

// chats reads runs in tau-bench's format. One that is in two files counts once.
func chats(dir, prefix string) (runs []Run, err error) {
	seen := map[string]bool{}
	for _, path := range files(dir, prefix) {
		var records []struct {
			Task   loose `json:"task_id"`
			Trial  int
			Reward float64
			Traj   []chatMessage
		}
		if err := readJSON(path, &records); err != nil {
			return nil, err
		}
		tools, err := toolsFor(path)
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			if key := fmt.Sprint(record.Task, record.Traj); !seen[key] {
				seen[key] = true
				runs = append(runs, Run{
					Name: fmt.Sprintf("task %s trial %d", record.Task, record.Trial), Task: string(record.Task), Failed: record.Reward < 1, Step: -1,
					Telemetry: func() *script.Session { return chat("", record.Traj, tools) },
				})
			}
		}
	}
	return runs, nil
}

// toolsFor reads the list <domain>-tools.txt beside a file: the one whose domain is in the file's name, else the first.
func toolsFor(path string) (tools []parse.Tool, err error) {
	entries, err := os.ReadDir(filepath.Dir(path))
	list := ""
	for _, e := range entries {
		if domain, is := strings.CutSuffix(e.Name(), "-tools.txt"); is && (list == "" || strings.Contains(filepath.Base(path), domain)) {
			list = e.Name()
		}
	}
	if list == "" {
		return nil, err
	}
	names, err := os.ReadFile(filepath.Join(filepath.Dir(path), list))
	for name := range strings.FieldsSeq(string(names)) {
		tools = append(tools, parse.Tool{Name: name})
	}
	return tools, err
}

// chat makes a trace of each user turn. Calls and results are paired by order, since ids repeat.
func chat(model string, messages []chatMessage, tools []parse.Tool) *script.Session {
	session, agent := script.New(script.GenAI), &script.Agent{Name: chatAgent, Tools: tools}
	session.ModelName = cmp.Or(model, session.ModelName)
	var pending []parse.ToolRequest
	started := false
	for i, m := range messages {
		if m.Role == "user" || !started && m.Role != "system" {
			started = true
			agent.Hear(session, map[bool]string{true: m.Content}[m.Role == "user"])
		}
		switch m.Role {
		case "system":
			agent.System = cmp.Or(agent.System, m.Content)
		case "assistant":
			session.Mark, pending = i, nil
			for j, call := range m.ToolCalls {
				pending = append(pending, parse.ToolRequest{ID: fmt.Sprintf("call_%d_%d", i, j), Name: call.Function.Name, Arguments: call.Function.Arguments})
			}
			agent.Reply(m.Content, pending...)
		case "tool": // a call keeps the mark of the message that made it
			if len(pending) > 0 {
				agent.Run(pending[0], m.Content, strings.HasPrefix(m.Content, "Error"))
				pending = pending[1:]
			}
		}
	}
	return session
}
