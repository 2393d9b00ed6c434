package suiterun

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
)

// maxDiffs keeps a report within what a pull request's comment holds.
const maxDiffs = 10

// Selection names the results to report, and the files to write them to.
type Selection struct {
	Suite    string `arg:"" help:"The suite's name."`
	Build    string `required:"" help:"The build under test."`
	Baseline string `help:"A build that was run before. Only a case that passed on it can then fail the command."`
	JUnit    string `name:"junit" type:"path" placeholder:"FILE" help:"Also write the results as JUnit XML."`
	Markdown string `type:"path" placeholder:"FILE" help:"Also write them as Markdown, for a pull request."`
}

// Report is a suite's results on a build. The baseline's, if any, come first.
type Report struct {
	apitypes.SuiteResults
	Selection `json:"-"`

	address string
	diffs   map[string]apitypes.StepDiff
	outputs map[string]string
}

func (s Selection) results(
	ctx context.Context, client apiclient.Options, builds ...string,
) (results apitypes.SuiteResults, err error) {
	query := url.Values{"build": slices.DeleteFunc(builds, func(b string) bool { return b == "" })}
	err = client.Do(ctx, http.MethodGet, Path(s.Suite)+"/results?"+query.Encode(), nil, &results)
	return results, err
}

// checkBaseline keeps a mistyped baseline from passing every build.
func (s Selection) checkBaseline(ctx context.Context, client apiclient.Options) error {
	switch {
	case s.Build == "" || len(s.Build) > 200:
		return errors.New("--build must have from 1 to 200 characters")
	case s.Baseline == s.Build:
		return errors.New("--baseline must be another build than --build")
	case s.Baseline == "":
		return nil
	}
	results, err := s.results(ctx, client, s.Baseline)
	if err == nil && !slices.ContainsFunc(results.Cases, wasRun) {
		return fmt.Errorf("the suite has not been run on the baseline %q: do that first, or give no baseline", s.Baseline)
	}
	return err
}

func wasRun(c apitypes.CaseResults) bool { return onBuild(c).Status != apitypes.CaseNotRun }

func onBuild(c apitypes.CaseResults) apitypes.CaseResult { return c.Results[len(c.Results)-1] }

// Read gives the stored results of some cases, or with none of all.
func (s Selection) Read(ctx context.Context, client apiclient.Options, cases []string) (*Report, error) {
	if err := s.checkBaseline(ctx, client); err != nil {
		return nil, err
	}
	results, err := s.results(ctx, client, s.Baseline, s.Build)
	if err != nil {
		return nil, err
	}
	results.Cases = slices.DeleteFunc(results.Cases,
		func(c apitypes.CaseResults) bool { return cases != nil && !slices.Contains(cases, c.ID) })
	if !slices.ContainsFunc(results.Cases, wasRun) {
		return nil, fmt.Errorf("the suite has not been run on the build %q", s.Build)
	}
	r := &Report{SuiteResults: results, Selection: s, address: client.Address(), diffs: map[string]apitypes.StepDiff{}}
	query := url.Values{"build": {s.Build}, "baseline": {s.Baseline}}.Encode()
	for _, c := range r.failing() {
		if s.Markdown == "" || len(r.diffs) == maxDiffs {
			break
		}
		var diff apitypes.StepDiff
		if err := client.Do(ctx, http.MethodGet, Path(s.Suite)+"/cases/"+c.ID+"/steps?"+query, nil, &diff); err != nil {
			return nil, err
		}
		r.diffs[c.ID] = diff
	}
	return r, nil
}

// blocks tells whether a case fails the command.
func (r *Report) blocks(c apitypes.CaseResults) bool {
	return onBuild(c).Fails() && (r.Baseline == "" || c.Results[0].Status == apitypes.CasePassed)
}

// failing gives the cases that fail, and first those that block.
func (r *Report) failing() []apitypes.CaseResults {
	var blocking, others []apitypes.CaseResults
	for _, c := range r.Cases {
		switch {
		case r.blocks(c):
			blocking = append(blocking, c)
		case onBuild(c).Fails():
			others = append(others, c)
		}
	}
	return append(blocking, others...)
}

// Verdict sums the results up, and tells whether they fail the command.
func (r *Report) Verdict() (text string, fails bool) {
	count := map[apitypes.CaseStatus]int{}
	blocking := 0
	for _, c := range r.Cases {
		count[onBuild(c).Status]++
		if r.blocks(c) {
			blocking++
		}
	}
	text = fmt.Sprintf("%d of %d cases passed", count[apitypes.CasePassed], len(r.Cases))
	if n := count[apitypes.CaseFlaky]; n > 0 {
		text += fmt.Sprintf("; flaky: %d", n)
	}
	if n := count[apitypes.CaseNotRun]; n > 0 {
		text += fmt.Sprintf("; not run: %d", n)
	}
	if r.Baseline != "" {
		text += fmt.Sprintf("; failing now that passed on the baseline: %d", blocking)
	}
	return text, blocking > 0
}

// WriteFiles writes those that were asked for.
func (r *Report) WriteFiles() error {
	return errors.Join(writeFile(r.JUnit, r.writeJUnit), writeFile(r.Markdown, r.writeMarkdown))
}

func writeFile(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
