package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/pipeline"
	"github.com/synapsee/synapsee/parsers"
)

type replayCommand struct {
	Workspace string         `help:"Replay only this workspace. Default: all."`
	Since     moment         `placeholder:"TIME" help:"Only events received from then on: a date in UTC, an RFC 3339 time, or an age such as 36h."`
	Parsers   parsers.Config `embed:""`
	Engines   operatorFlags  `embed:""`
}

type moment struct{ at time.Time }

func (m *moment) UnmarshalText(text []byte) (err error) {
	if age, err := time.ParseDuration(string(text)); err == nil && age >= 0 {
		m.at = time.Now().Add(-age)
		return nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if m.at, err = time.Parse(layout, string(text)); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%q is not like 2027-01-31, 2027-01-31T09:00:00Z or 36h", text)
}

func (c *replayCommand) Run(ctx context.Context) error {
	err := c.Engines.withEngines(ctx, engines{Kafka: &c.Engines.Kafka, Store: &c.Engines.Store}, func(p *process) error {
		fmt.Println("Waiting for the decoder, the parser and the ingestor to catch up.")
		if err := p.admin.CatchUp(ctx); err != nil {
			return err
		}
		workspaces, err := p.store.EventWorkspaces(ctx)
		if err != nil {
			return err
		}
		if c.Workspace != "" {
			if !slices.Contains(workspaces, c.Workspace) {
				return fmt.Errorf("the workspace %q has no events", c.Workspace)
			}
			workspaces = []string{c.Workspace}
		} else if len(workspaces) == 0 {
			fmt.Println("There are no events to replay.")
		}
		replayer := pipeline.Replayer{Store: p.store, Kafka: p.admin, Config: c.Parsers, Parsers: parsers.Builtin()}
		for _, workspace := range workspaces {
			if err := replayer.Run(ctx, workspace, c.Since.at, replayPrinter()); err != nil {
				return fmt.Errorf("workspace %s: %w; it is safe to run this again", workspace, err)
			}
		}
		return nil
	})
	if ctx.Err() != nil {
		return errors.New("the replay was interrupted; run it again to finish")
	}
	return err
}

// replayPrinter prints a line at each new phase, and every few seconds within one.
func replayPrinter() func(apitypes.Progress) {
	var phase apitypes.ReplayPhase
	var printed time.Time
	return func(p apitypes.Progress) {
		if p.Phase == phase && time.Since(printed) < 3*time.Second {
			return
		}
		phase, printed = p.Phase, time.Now()
		fmt.Print(p.Workspace, ": ")
		switch p.Phase {
		case apitypes.ReplayWaiting:
			fmt.Println("starting")
		case apitypes.ReplayParsing:
			fmt.Printf("parsed %d of %d events\n", p.Events, max(p.Events, p.Total))
		case apitypes.ReplaySettling:
			fmt.Println("removing the earlier facts")
		case apitypes.ReplayDone:
			fmt.Printf("done. Events parsed: %d, moved to another unit: %d, damaged bundles: %d\n", p.Events, p.Moved,
				p.Damaged)
		}
	}
}
