package main

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"

	"github.com/synapsee/synapsee/internal/analysis/learn"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/test/eval/dataset"
)

const (
	folds = 5
	// repeats is how often the folds are dealt anew. One dealing moves a small application's figure by 0.05.
	repeats = 3
)

// tally adds up the folds of a cross-validation. Flags count only from a model that says it is useful.
type tally struct {
	auroc, steps, folds float64
	flagged             [2]count
}

func (o options) scoreLearner(table io.Writer) error {
	applications, err := dataset.Outcomes(o.Data)
	if err != nil || len(applications) == 0 || o.Part != "all" {
		return err
	}
	rows := map[bool]map[string]tally{true: {}, false: {}}
	for _, a := range applications {
		runs, tasks := make([]learn.Labelled, len(a.Runs)), make([]string, len(a.Runs))
		distinct := map[string]bool{}
		for i, run := range a.Runs {
			c, err := run.Telemetry().Conversation()
			if err != nil {
				return fmt.Errorf("%s: %w", run.Name, err)
			}
			runs[i] = learn.Labelled{Example: learn.ExampleOf(c.Read()), Failed: run.Failed}
			tasks[i], distinct[run.Task] = run.Task, true
		}
		rows[true][a.Name] = crossValidate(runs, tasks)
		if len(distinct) < len(runs) { // some tasks recur
			rows[false][a.Name] = crossValidate(runs, page.Map(a.Runs, func(r dataset.Run) string { return r.Name }))
		}
	}
	fmt.Fprintln(table, "Learner\tApplication\tAUROC\tBy steps\tFailed runs flagged\tPassed runs flagged")
	reportLearner(table, "New tasks", applications, rows[true], "0.73")
	reportLearner(table, "Recurring tasks", applications, rows[false], "0.92")
	fmt.Fprintln(table)
	return nil
}

// crossValidate keeps the runs of one group in one fold.
func crossValidate(runs []learn.Labelled, groups []string) (t tally) {
	for seed := range uint64(repeats) {
		fold := map[string]int{}
		for _, i := range rand.New(rand.NewPCG(seed+1, 7)).Perm(len(runs)) {
			if _, dealt := fold[groups[i]]; !dealt {
				fold[groups[i]] = len(fold) % folds
			}
		}
		for f := range folds {
			sides := map[bool][]learn.Labelled{}
			for i, run := range runs {
				sides[fold[groups[i]] == f] = append(sides[fold[groups[i]] == f], run)
			}
			t.add(learn.Train(sides[false]), sides[true])
		}
	}
	return t
}

func (t *tally) add(model *learn.Model, unseen []learn.Labelled) {
	if model == nil {
		return
	}
	var values, steps []float64
	var failed []bool
	for _, run := range unseen {
		risk := model.Judge(&run.Example)
		values, steps, failed = append(values, risk.Value), append(steps, float64(run.Sizes[0])), append(failed, run.Failed)
		t.flagged[map[bool]int{true: 1}[run.Failed]].add(risk.Flagged && model.Useful)
	}
	if auroc := learn.AUROC(values, failed); !math.IsNaN(auroc) { // a fold may have runs of one kind only
		t.auroc += auroc
		t.steps += learn.AUROC(steps, failed)
		t.folds++
	}
}

func reportLearner(table io.Writer, name string, all []dataset.Application, rows map[string]tally, target string) {
	var mean [4]float64
	for _, a := range all {
		t, has := rows[a.Name]
		if !has {
			continue
		}
		share := func(c count) float64 { return 100 * float64(c.hits) / float64(c.of) }
		figures := []float64{t.auroc / t.folds, t.steps / t.folds, share(t.flagged[1]), share(t.flagged[0])}
		fmt.Fprintf(table, "%s\t%s\t%.2f\t%.2f\t%.0f%%\t%.0f%%\n", name, a.Name, figures[0], figures[1], figures[2], figures[3])
		for i, figure := range figures {
			mean[i] += figure / float64(len(rows))
		}
	}
	fmt.Fprintf(table, "%s\tmean\t%.3f (target %s)\t%.2f\t%.0f%%\t%.1f%% (target 12%%)\n", name, mean[0], target, mean[1],
		mean[2], mean[3])
}
