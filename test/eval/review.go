package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/synapsee/synapsee/internal/analysis/learn"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/test/eval/dataset"
)

// reviewOptions have no effect without a model.
type reviewOptions struct {
	Model      llm.Config `embed:""`
	ReviewRuns int        `default:"32" help:"How many failed runs of each set the model audits, and how many passed ones."`
}

// auditTally is of the runs for which the model gave a probability of failure.
type auditTally struct {
	answered, caught, falseAlarms, rightStep count
	probabilities                            []float64
	failed                                   []bool
	tokens                                   int64
}

func (o options) scoreReview(table io.Writer) error {
	o.Review.Model.Key = cmp.Or(o.Review.Model.Key, os.Getenv("SYNAPSEE_MODEL_KEY"))
	if o.Review.Model.Name == "" {
		return nil
	}
	model, err := llm.New(o.Review.Model)
	if err != nil {
		return err
	}
	prices, err := pricing.Load(pricing.Config{})
	if err != nil {
		return err
	}
	reviewer, err := review.New(review.Config{RecordTokens: model.Window()}, model, nil, prices)
	if err != nil {
		return err
	}
	sets, err := dataset.Outcomes(o.Data)
	if err != nil {
		return err
	}
	teams, err := dataset.WhoAndWhen(o.Data, "algorithm-generated")
	if err != nil {
		return err
	}
	fmt.Fprintf(table, "Audit by %s\tAnswered\tAUROC\tFailed runs flagged\tPassed runs flagged\tStep at fault\tTokens\n",
		model.Name())
	for _, set := range append(sets, dataset.Application{Name: "Who&When generated", Runs: teams}) {
		var t auditTally
		for _, run := range o.sample(set.Runs) {
			if err := t.add(reviewer, run); err != nil {
				return fmt.Errorf("%s: %w", run.Name, err)
			}
		}
		auroc := "-"
		if t.caught.of > 0 && t.falseAlarms.of > 0 {
			auroc = fmt.Sprintf("%.2f", learn.AUROC(t.probabilities, t.failed))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%d\n",
			set.Name, t.answered, auroc, t.caught, t.falseAlarms, t.rightStep, t.tokens)
	}
	fmt.Fprintln(table)
	return nil
}

// sample goes by a hash of the names, so that every model gets the same runs.
func (o options) sample(runs []dataset.Run) (chosen []dataset.Run) {
	hash := func(run dataset.Run) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(run.Name))) }
	byHash := func(a, b dataset.Run) int { return cmp.Compare(hash(a), hash(b)) }
	taken := map[bool]int{}
	for _, run := range slices.SortedFunc(slices.Values(runs), byHash) {
		if taken[run.Failed] < o.Review.ReviewRuns && (o.Part == "all" || !run.HeldBack()) {
			taken[run.Failed]++
			chosen = append(chosen, run)
		}
	}
	return chosen
}

func (t *auditTally) add(reviewer review.Reviewer, run dataset.Run) error {
	session := run.Telemetry()
	c, err := session.Conversation()
	if err != nil {
		return err
	}
	r := reviewer.Analyze(context.Background(), c, review.Options{WithModel: true})
	t.tokens += r.Model.InputTokens + r.Model.OutputTokens
	answered := r.Audit != nil && r.Audit.ProbabilityOfFailure != nil
	t.answered.add(answered)
	if !answered {
		fmt.Fprintf(os.Stderr, "%s has no probability of failure. %q\n", run.Name, r.Notes)
		return nil
	}
	p, wrong := *r.Audit.ProbabilityOfFailure, r.Audit.FirstWrongStep
	t.probabilities = append(t.probabilities, p)
	t.failed = append(t.failed, run.Failed)
	if run.Failed {
		t.caught.add(p >= 0.5)
	} else {
		t.falseAlarms.add(p >= 0.5)
	}
	if run.Step >= 0 {
		t.rightStep.add(wrong != nil && session.MarkOf(c.Steps[wrong.Step-1].Span) == run.Step)
	}
	return nil
}
