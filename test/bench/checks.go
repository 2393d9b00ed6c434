package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/test/load"
)

// triedEvents are enough for the 1,000 sessions of a try, in any of the loads.
const triedEvents = 120_000

var withChecks = &side{name: "with 100 checks", start: func(b *bench, ctx context.Context, s *system) error {
	err := analysing.start(b, ctx, s)
	for _, check := range load.Checks(100) {
		if err == nil {
			err = s.call(ctx, http.MethodPut, "/checks/"+check.ID, check, new(any))
		}
	}
	return err
}}

// checks measures what 100 checks add to automatic analysis, and how long a try of one takes.
func (b *bench) checks(ctx context.Context, loads []string) error {
	heading("Load", "Analysis, CPU µs per event", "with 100 checks", "Ratio", "Sessions tried", "A try, ms")
	for _, name := range loads {
		options := load.Options{Name: name, Seed: b.Seed, Events: cmp.Or(b.Events, triedEvents)}
		results, err := b.compare(ctx, options, false, analysing, withChecks)
		if err != nil {
			return err
		}
		var trial apitypes.CheckTrial
		var tries sample
		err = b.use(ctx, wholeStack, func(ctx context.Context, s *system) error {
			err := errors.Join(s.stream(ctx, options), s.drain(ctx))
			for i := 0; err == nil && i < b.Runs; i++ {
				begun := time.Now()
				check := apitypes.Check{When: "call.text.contains('refund') && !before.exists(c, c.failed)"}
				err = s.call(ctx, http.MethodPost, "/checks/timed/try", check, &trial)
				tries = append(tries, float64(time.Since(begun).Milliseconds()))
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("try a check: %w", err)
		}
		cost := func(r result) float64 { return r.analysis * 1e6 / float64(r.events) }
		without, with := each(results[analysing], cost), each(results[withChecks], cost)
		line(name, without, with, ratio(with, without), trial.Sessions, tries)
	}
	return nil
}
