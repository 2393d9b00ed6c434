package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
)

// Learning prints how far each service has come.
func Learning(w io.Writer, list page.List[apitypes.Learning]) {
	figure := func(value *float64) string {
		if value == nil {
			return ""
		}
		return fmt.Sprintf("%.2f", *value)
	}
	printList(w, list.Items, "No service has sent a run.",
		[]any{"SERVICE", "LABELLED", "FAILED", "READY", "AUROC", "BY STEPS", "STATE"}, func(s apitypes.Learning) []any {
			return []any{s.Service, s.Labelled, s.Failed, s.Ready, figure(s.AUROC), figure(s.StepsAUROC), s.Explanation}
		})
}

// LearningDetail prints one service.
func LearningDetail(w io.Writer, d apitypes.LearningDetail) {
	Learning(w, page.Of([]apitypes.Learning{d.Learning}, ""))
	if d.Tried > 0 {
		fmt.Fprintf(w, "\nOf %d things tried, these set the failed runs apart. None is known to be a cause.\n", d.Tried)
		printList(w, d.Differences, "None does, beyond chance.", []any{"KIND", "VALUE", "IN FAILED", "IN PASSED"},
			func(f apitypes.Difference) []any {
				return []any{f.Kind, f.Value,
					fmt.Sprint(f.Having.Failed, " of ", d.Compared.Failed), fmt.Sprint(f.Having.Passed, " of ", d.Compared.Passed)}
			})
	}
	if len(d.LabelNext) > 0 {
		names := page.Map(d.LabelNext, func(s apitypes.Session) string { return s.Name })
		fmt.Fprintln(w, "\nWorth labelling next:", strings.Join(names, " "))
	}
}

// Likeness prints a run beside the passed one that is most like it.
func Likeness(w io.Writer, like apitypes.Likeness) {
	switch {
	case like.Risk == nil:
		fmt.Fprintln(w, "It has no risk: `synapsee learning` says whether its service's model is ready.")
	case like.Steps == nil:
		fmt.Fprintf(w, "Risk: %s. No passed run had a request like this one.\n", like.Risk)
	default:
		fmt.Fprintf(w, "Risk: %s. It is shown beside %s. A difference need not be the cause.\n\n", like.Risk,
			printable(like.SessionID))
		StepDiff(w, *like.Steps)
	}
}
