package dataset

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/testkit/script"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Application is one agent's runs, with their real outcomes.
type Application struct {
	Name string
	Runs []Run
}

// Outcomes reads the folder outcomes, in which each file is an application and each line a run.
func Outcomes(root string) (all []Application, err error) {
	const ending = ".jsonl.gz"
	entries, _ := os.ReadDir(filepath.Join(root, "outcomes")) // a set that is not there has no runs
	for _, e := range entries {
		name, is := strings.CutSuffix(e.Name(), ending)
		if !is {
			continue
		}
		runs, err := chatLines(filepath.Join(root, "outcomes", e.Name()))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.Name(), err)
		}
		all = append(all, Application{name, runs})
	}
	return all, nil
}

func chatLines(path string) (runs []Run, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	inflated, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	for lines := json.NewDecoder(inflated); lines.More(); {
		var line struct {
			ID, Task, Model string
			Passed          bool
			Tools           []string
			Messages        []chatMessage
		}
		if err := lines.Decode(&line); err != nil {
			return nil, err
		}
		tools := page.Map(line.Tools, func(name string) parse.Tool { return parse.Tool{Name: name} })
		runs = append(runs, Run{
			Name: line.ID, Task: line.Task, Failed: !line.Passed, Step: -1,
			Telemetry: func() *script.Session { return chat(line.Model, line.Messages, tools) },
		})
	}
	return runs, nil
}
