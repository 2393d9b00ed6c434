package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/analysis/english"
	"github.com/synapsee/synapsee/internal/run/conversation"
)

// amountsSaid gives the amounts of the replies up to a step, the latest last.
func (r *reading) amountsSaid(s *conversation.Step) (amounts []int64) {
	for _, earlier := range r.recent(s) {
		amounts = append(amounts, centsOf(english.AmountsOf(earlier.Said))...)
	}
	return amounts[max(0, len(amounts)-40):]
}

// newAmounts gives the amounts that an action's result is the first to have.
func (r *reading) newAmounts(call *conversation.Step) (cents []int64) {
	if !hasWritten(call) {
		return nil
	}
	for _, f := range call.Result.Fields() {
		if f.IsString || !strings.Contains(strings.ToLower(f.Key), "amount") {
			continue
		}
		for n := range english.Numbers(f.Value) {
			if n.Cents > 0 && !r.sources.HasNumber(n, call.N) {
				cents = append(cents, n.Cents)
			}
		}
	}
	return cents
}

// centsOf reads each amount both ways where a comma may be its decimal mark.
func centsOf(amounts []english.Number) (cents []int64) {
	for _, n := range amounts {
		cents = append(cents, n.Cents)
		if n.Other%100 != 0 && n.Cents%100 == 0 {
			cents = append(cents, n.Other)
		}
	}
	return cents
}

// tellsOf tells whether an amount that was said is one of those booked or their sum, rounded or in another unit.
func tellsOf(said, booked []int64) bool {
	var sum int64
	for _, cents := range booked {
		sum += cents
	}
	return slices.ContainsFunc(said, func(s int64) bool {
		return slices.ContainsFunc(append(slices.Clip(booked), sum),
			func(b int64) bool { return max(b-s, s-b) < 100 || b == s*100 })
	})
}

func money(cents int64) string {
	return strings.TrimSuffix(fmt.Sprintf("%d.%02d", cents/100, cents%100), ".00")
}
