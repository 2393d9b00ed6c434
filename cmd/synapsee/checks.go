package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"

	"github.com/synapsee/synapsee/internal/analysis/checks"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/checkfiles"
	"github.com/synapsee/synapsee/internal/client/cli"
)

type checksCommand struct {
	Client   apiclient.Options     `embed:""`
	List     listChecksCommand     `cmd:"" default:"1" help:"List the checks, and how each has fared."`
	Apply    applyChecksCommand    `cmd:"" help:"Save the checks and the settings of rules in YAML files."`
	Validate validateChecksCommand `cmd:"" help:"Look for mistakes in YAML files. Needs no server."`
	Export   exportChecksCommand   `cmd:"" help:"Print the checks and the settings of rules as YAML."`
	Try      tryCheckCommand       `cmd:"" help:"Show what a check matches in recent sessions. Nothing is stored."`
	Backfill backfillCommand       `cmd:"" help:"Apply the current checks and settings to past sessions."`
	Remove   removeCheckCommand    `cmd:"" help:"Remove a check."`
	Rules    builtinRulesCommand   `cmd:"" help:"List the built-in rules, turn one off, or set its severity."`
}

type listChecksCommand struct{}

func (listChecksCommand) Run(ctx context.Context, c *checksCommand) error {
	return show(ctx, c.Client, "/api/v1/checks", cli.Checks)
}

type checkFiles struct {
	Files []string `arg:"" name:"file" help:"A YAML list of checks, or - for standard input."`
}

type applyChecksCommand struct {
	checkFiles
	Prune  bool `env:"-" help:"Also remove the checks and settings that the files do not have."`
	DryRun bool `env:"-" help:"Only say what would change."`
}

func (a *applyChecksCommand) Run(ctx context.Context, c *checksCommand) error {
	wanted, err := checkfiles.Read(os.Stdin, a.Files...)
	if err != nil {
		return err
	}
	changes, err := checkfiles.Plan(ctx, c.Client, wanted, a.Prune)
	for i := 0; err == nil && i < len(changes); i++ {
		if !a.DryRun {
			err = changes[i].Make(ctx, c.Client)
		}
		if err == nil {
			err = printAnswer(c.Client, changes[i], func(w io.Writer) { cli.CheckChange(w, changes[i], a.DryRun) })
		}
	}
	return err
}

type validateChecksCommand struct{ checkFiles }

func (v *validateChecksCommand) Run() error {
	set, err := checkfiles.Read(os.Stdin, v.Files...)
	if err == nil {
		fmt.Printf("No mistakes. Checks: %d. Settings of rules: %d.\n", len(set.Checks), len(set.Settings))
	}
	return err
}

type exportChecksCommand struct{}

func (exportChecksCommand) Run(ctx context.Context, c *checksCommand) error {
	saved, settings, err := checkfiles.Saved(ctx, c.Client)
	if err != nil {
		return err
	}
	file, err := checks.FormatFile(saved, settings)
	if err == nil {
		_, err = os.Stdout.Write(file)
	}
	return err
}

// checkedSessionsFlags narrow the sessions that checks are applied to.
type checkedSessionsFlags struct {
	commonFilterFlags `embed:""`
	Service           string `help:"Only this service."`
	Build             string `help:"Only this build."`
}

func (f checkedSessionsFlags) query(more url.Values) string {
	return filterFlags{commonFilterFlags: f.commonFilterFlags, Service: f.Service, Build: f.Build}.query(more)
}

type tryCheckCommand struct {
	ID     string               `arg:"" optional:"" help:"A saved check, or with --file one of the file's. Default there: each."`
	File   string               `xor:"source" env:"-" help:"Take the checks from this YAML file."`
	When   string               `xor:"source" env:"-" placeholder:"CEL" help:"Try this expression."`
	Ask    string               `xor:"source" env:"-" placeholder:"QUESTION" help:"Try this question, which costs tokens."`
	Each   string               `env:"-" help:"With --when or --ask: tool_call, model_call or session."`
	Limit  int                  `help:"How many of the latest sessions. Default: 1000, or 5 for a question."`
	Filter checkedSessionsFlags `embed:""`
}

func (t *tryCheckCommand) Run(ctx context.Context, c *checksCommand) error {
	tried, err := t.checks()
	query := url.Values{}
	if t.Limit != 0 {
		query.Set("limit", strconv.Itoa(t.Limit))
	}
	for i := 0; err == nil && i < len(tried); i++ {
		path := checkfiles.CheckPath(tried[i].ID) + "/try" + t.Filter.query(query)
		err = call(ctx, c.Client, http.MethodPost, path, tried[i],
			func(w io.Writer, trial apitypes.CheckTrial) { cli.CheckTrial(w, tried[i].ID, trial) })
	}
	return err
}

// checks gives those to try. One that has only an id stands for the saved one.
func (t *tryCheckCommand) checks() ([]apitypes.Check, error) {
	switch {
	case t.When+t.Ask != "":
		return []apitypes.Check{{ID: "unsaved", Each: apitypes.CheckScope(t.Each), When: t.When, Ask: t.Ask}}, nil
	case t.Each != "" || t.ID+t.File == "":
		return nil, errors.New("give a saved check's id, or --file, or --when or --ask with --each")
	case t.File == "":
		return []apitypes.Check{{ID: t.ID}}, nil
	}
	set, err := checkfiles.Read(os.Stdin, t.File)
	picked := slices.DeleteFunc(set.Checks, func(c *checks.Check) bool { return t.ID != "" && c.ID != t.ID })
	if err == nil && len(picked) == 0 {
		err = fmt.Errorf("%s has no such check", t.File)
	}
	return page.Map(picked, func(c *checks.Check) apitypes.Check { return c.Check }), err
}

type backfillCommand struct {
	Filter checkedSessionsFlags `embed:""`
}

func (b *backfillCommand) Run(ctx context.Context, c *checksCommand) error {
	var total apitypes.CheckBackfill
	for {
		var step apitypes.CheckBackfill
		path := "/api/v1/checks/backfill" + b.Filter.query(url.Values{"cursor": {total.NextCursor}})
		if err := c.Client.Do(ctx, http.MethodPost, path, nil, &step); err != nil {
			return fmt.Errorf("%w. Run it again to go on: the %d sessions so far are done", err, total.Sessions())
		}
		total.Add(step)
		if total.NextCursor == "" {
			return printAnswer(c.Client, total, func(w io.Writer) { cli.CheckBackfill(w, total) })
		}
		fmt.Fprintf(os.Stderr, "Sessions so far: %d\n", total.Sessions())
	}
}

type removeCheckCommand struct {
	ID string `arg:"" help:"The check's id."`
}

func (r *removeCheckCommand) Run(ctx context.Context, c *checksCommand) error {
	return act(ctx, c.Client, http.MethodDelete, checkfiles.CheckPath(r.ID), nil, "Removed "+r.ID+".")
}

type builtinRulesCommand struct {
	Rule     string `arg:"" optional:"" help:"The rule to change."`
	Severity string `arg:"" optional:"" help:"off, low, medium, high or default; or reset, to take the setting away."`
	Service  string `env:"-" help:"Change it for this service only."`
}

func (r *builtinRulesCommand) Run(ctx context.Context, c *checksCommand) error {
	if r.Rule == "" {
		return show(ctx, c.Client, "/api/v1/builtin-rules", cli.BuiltinRules)
	}
	if r.Severity == "" {
		return errors.New("give the rule's severity: off, low, medium, high, default or reset")
	}
	change := checkfiles.SetRule(apitypes.RuleSetting{Rule: r.Rule, Service: r.Service, Severity: r.Severity})
	return call(ctx, c.Client, change.Method, change.Path, change.Body, func(w io.Writer, rule apitypes.BuiltinRule) {
		cli.BuiltinRules(w, page.Of([]apitypes.BuiltinRule{rule}, ""))
	})
}
