// Package planted makes runs with one known fault each, and for each a twin that differs only in not having it.
package planted

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/synapsee/synapsee/internal/analysis"
	"github.com/synapsee/synapsee/internal/apitypes/record"
	"github.com/synapsee/synapsee/internal/testkit/script"
)

// fault is one way to go wrong. play writes the faulty run or its twin, by scene.faulty.
type fault struct {
	name string
	play func(*scene)
}

// Result is what the analysis made of a pair, in findings of medium severity or above.
type Result struct {
	Area record.Area
	// Name gives the fault, the domain and the shape, and Lines the wordings that the faulty run drew.
	Name  string
	Lines []string
	// Found says that the faulty run has a finding in Area. FalseFindings are the twin's, in any area.
	Found         bool
	FalseFindings []record.Finding
}

// Run analyses n pairs for each area.
func Run(wordings Wordings, seed uint64, n int) (results []Result, err error) {
	for a, area := range record.Areas {
		for i := range n {
			f, result := faults[area][i%len(faults[area])], Result{Area: area}
			for _, faulty := range []bool{false, true} {
				s := newScene(wordings, rand.New(rand.NewPCG(seed, uint64(a<<32|i))), faulty)
				f.play(s)
				findings, err := serious(s.session)
				if err != nil {
					return nil, err
				}
				if !faulty {
					result.FalseFindings = findings
					continue
				}
				result.Name, result.Lines = fmt.Sprintf("%s (%s, %s)", f.name, s.noun, s.shape.Name), s.lines
				result.Found = slices.ContainsFunc(findings, func(f record.Finding) bool { return f.Area == area })
			}
			results = append(results, result)
		}
	}
	return results, nil
}

func serious(session *script.Session) ([]record.Finding, error) {
	t, err := session.Conversation()
	if err != nil {
		return nil, err
	}
	var all []record.Finding
	for _, f := range analysis.Analyze(t).Findings {
		all = append(append(all, f), f.Consequences...)
	}
	return slices.DeleteFunc(all, func(f record.Finding) bool { return f.Severity == record.Low }), nil
}
