// Package suiterun runs a command on each case of a suite, and reports the results.
//
// It is the only code that runs such a command: the server is told how it ended, and judges its telemetry.
package suiterun

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

const (
	maxRepeat = 100
	askEvery  = 500 * time.Millisecond
)

// Options say what to run, and how.
type Options struct {
	Selection `embed:""`
	Command   []string `arg:"" help:"After --, the command. It gets a case as JSON on standard input, and runs your agent with its real tools."`

	Repeat   int           `default:"1" help:"Run each case this often, to tell a flaky case from a broken one."`
	Parallel int           `default:"4" help:"How many commands run at a time."`
	Timeout  time.Duration `default:"5m" help:"How long one command may take."`
	Wait     time.Duration `default:"10s" help:"How long to wait for its telemetry and scores once it has ended."`
	Case     []string      `placeholder:"ID" help:"Run only this case. Repeatable."`
	Counted  bool          `help:"Let the runs count in the inbox, usage, problems and alerts."`
	Endpoint string        `placeholder:"URL" help:"Where the command sends OTLP over HTTP. Default: what the server says."`
}

// Runner is one round of attempts.
type Runner struct {
	Options
	Client apiclient.Options
	// Progress gets a line for each attempt, and the end of what a failed command printed.
	Progress io.Writer

	round string
	mu    sync.Mutex
	// outputs has, by case, the end of what a command printed in an attempt that failed.
	outputs map[string]string
}

// Run makes the attempts, and gives the report of the cases that it ran.
func (r *Runner) Run(ctx context.Context) (*Report, error) {
	cases, err := r.prepare(ctx)
	if err != nil {
		return nil, err
	}
	r.round = newID()
	r.outputs = map[string]string{}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(r.Parallel)
	for range r.Repeat {
		for _, c := range cases {
			group.Go(func() error { return r.attempt(running, c) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	report, err := r.Read(ctx, r.Client, page.Map(cases, func(c apitypes.Case) string { return c.ID }))
	if err != nil {
		return nil, err
	}
	report.outputs = r.outputs
	return report, nil
}

// prepare finds every mistake that it can before any tool is called.
func (r *Runner) prepare(ctx context.Context) ([]apitypes.Case, error) {
	switch {
	case r.Repeat < 1 || r.Repeat > maxRepeat:
		return nil, fmt.Errorf("--repeat must be from 1 to %d", maxRepeat)
	case r.Parallel < 1 || r.Timeout <= 0:
		return nil, errors.New("--parallel and --timeout must be above 0")
	}
	if _, err := exec.LookPath(r.Command[0]); err != nil {
		return nil, err
	}
	if err := r.checkBaseline(ctx, r.Client); err != nil {
		return nil, err
	}
	if err := r.checkServer(ctx); err != nil {
		return nil, err
	}
	cases, err := Cases(ctx, r.Client, r.Suite)
	if err != nil || len(r.Case) == 0 {
		return cases, err
	}
	for _, id := range r.Case {
		if !slices.ContainsFunc(cases, func(c apitypes.Case) bool { return c.ID == id }) {
			return nil, fmt.Errorf("the suite has no case %q", id)
		}
	}
	return slices.DeleteFunc(cases, func(c apitypes.Case) bool { return !slices.Contains(r.Case, c.ID) }), nil
}

func (r *Runner) checkServer(ctx context.Context) error {
	var caller access.Caller
	if err := r.Client.Do(ctx, http.MethodGet, "/api/v1/caller", nil, &caller); err != nil {
		return err
	}
	if err := caller.Role.Require(access.Write); err != nil {
		return err
	}
	var setup struct {
		URL string `json:"otlp_url"`
	}
	if err := r.Client.Do(ctx, http.MethodGet, "/api/v1/setup", nil, &setup); err != nil {
		return err
	}
	r.Endpoint = cmp.Or(r.Endpoint, setup.URL)
	switch r.Endpoint {
	case "":
		return errors.New("the server does not say where its gateway is: give --endpoint")
	case "/":
		r.Endpoint = r.Client.Address()
	}
	return nil
}

func (r *Runner) attempt(ctx context.Context, c apitypes.Case) error {
	id, begun := newID(), time.Now()
	output, failure := r.execute(ctx, c, id)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	made := apitypes.NewAttempt{CaseID: c.ID, Build: r.Build, Round: r.round}
	if failure != nil {
		made.Error = failure.Error()
	}
	verdict, err := r.awaitVerdict(ctx, id, made, begun)
	if err != nil {
		return fmt.Errorf("case %s: %w", c.ID, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !verdict.Passed {
		r.outputs[c.ID] = output
	}
	if failure == nil && len(verdict.SessionIDs) > 0 {
		output = "" // the telemetry says more
	}
	cli.Attempt(r.Progress, c, verdict, output)
	return nil
}

// awaitVerdict waits out a short outage too, since the attempt cannot be made again for free.
func (r *Runner) awaitVerdict(
	ctx context.Context, id string, made apitypes.NewAttempt, begun time.Time,
) (apitypes.Attempt, error) {
	for deadline := time.Now().Add(r.Wait); ; {
		made.Final = time.Now().After(deadline)
		made.AgeMS = time.Since(begun).Milliseconds() + 1
		var verdict apitypes.Attempt
		err := r.Client.Do(ctx, http.MethodPut, Path(r.Suite)+"/attempts/"+id, made, &verdict)
		problem, answered := errors.AsType[*apiclient.Problem](err)
		refused := answered && problem.Status < http.StatusInternalServerError
		if made.Final || refused || err == nil && !verdict.Waiting {
			return verdict, err
		}
		if err := ops.Sleep(ctx, askEvery); err != nil {
			return verdict, err
		}
	}
}

func newID() string { return strings.ToLower(rand.Text()[:16]) }

// Path is a suite's in the API.
func Path(suite string) string { return "/api/v1/suites/" + apiclient.Segment(suite) }

// Cases gives all of a suite's.
func Cases(ctx context.Context, client apiclient.Options, suite string) ([]apitypes.Case, error) {
	var list page.List[apitypes.Case]
	// A suite holds no more than one page does.
	err := client.Do(ctx, http.MethodGet, Path(suite)+"/cases?limit=1000", nil, &list)
	return list.Items, err
}
