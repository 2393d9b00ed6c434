package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/app/findings"
	"github.com/synapsee/synapsee/internal/app/review"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/checkfiles"
	"github.com/synapsee/synapsee/internal/client/cli"
	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/run/pricing"
	"github.com/synapsee/synapsee/internal/run/redact"
	"github.com/synapsee/synapsee/internal/telemetry/mask"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers"
)

type analyzeCommand struct {
	Targets   []string          `arg:"" optional:"" name:"session-or-path" help:"A session's id or readable name; or saved OTLP files and folders, which need no server."`
	Session   string            `xor:"target" help:"Analyse this session, even if a file has its name."`
	Trace     string            `xor:"target" placeholder:"ID" help:"Analyse this trace alone."`
	Record    string            `xor:"target" placeholder:"ID" help:"Print this stored record."`
	Format    string            `default:"text" enum:"text,markdown,json" help:"text, markdown or json."`
	RulesOnly bool              `help:"Do not use the model."`
	Client    apiclient.Options `embed:""`

	Checks  []string       `group:"For files" placeholder:"FILE" env:"-" sep:"none" help:"Apply the checks and the settings of rules in this YAML file. Repeatable."`
	Signal  otlp.Signal    `group:"For files" placeholder:"traces|logs|metrics" help:"Signal of protobuf whose name does not end in traces.pb, logs.pb or metrics.pb."`
	Parsers parsers.Config `group:"For files" embed:""`
	Mask    mask.Config    `group:"For files" embed:""`
	Model   llm.Config     `group:"For files" embed:""`
	Review  review.Config  `group:"For files" embed:""`
	Pricing pricing.Config `group:"For files" embed:""`
}

func (c *analyzeCommand) Run(ctx context.Context) error {
	if (len(c.Targets) == 0) == (c.Session+c.Trace+c.Record == "") {
		return errors.New("give one of: a session, paths of OTLP files, --trace or --record")
	}
	if len(c.Targets) > 0 {
		if _, err := os.Stat(c.Targets[0]); err == nil || len(c.Targets) > 1 || c.Targets[0] == "-" {
			return c.analyzeFiles(ctx)
		}
		c.Session = c.Targets[0]
	}
	if len(c.Checks) > 0 {
		return errors.New("--checks is for OTLP files, and none was given or found: a server applies its own checks")
	}
	var r apitypes.Record
	var err error
	if c.Record != "" {
		err = c.Client.Do(ctx, http.MethodGet, "/api/v1/records/"+apiclient.Segment(c.Record), nil, &r)
	} else {
		err = c.Client.Do(ctx, http.MethodPost, "/api/v1/records",
			apitypes.AnalysisRequest{SessionID: c.Session, TraceID: c.Trace, RulesOnly: c.RulesOnly}, &r)
	}
	if err != nil && len(c.Targets) > 0 {
		return fmt.Errorf("there is no file %q, and as a session: %w", c.Session, err)
	} else if err != nil {
		return err
	}
	return c.print(&r)
}

func (c *analyzeCommand) analyzeFiles(ctx context.Context) error {
	m, modelErr := llm.New(c.Model)
	masker, maskErr := mask.New(c.Mask)
	prices, priceErr := pricing.Load(c.Pricing)
	reviewer, err := review.New(c.Review, m, nil, prices)
	set, checksErr := checkfiles.Read(os.Stdin, c.Checks...)
	if err = errors.Join(modelErr, maskErr, priceErr, checksErr, err); err != nil {
		return err
	}
	var requests []otlp.Request
	var unread error
	for request, err := range (otlp.FileOptions{Paths: c.Targets, Signal: c.Signal}).Read(os.Stdin) {
		if err == nil {
			requests = append(requests, request)
			err = request.Refusal()
		}
		unread = errors.Join(unread, err)
	}
	made, err := findings.OfFiles(ctx, requests, redact.New(masker, c.Parsers), c.Parsers, reviewer, set,
		!c.RulesOnly)
	if len(made) == 0 && err == nil && unread == nil {
		return errors.New("the files hold no agent, model call or tool call: `synapsee parse --events` shows why")
	}
	return errors.Join(err, c.print(made...), unread)
}

// print gives JSON as one line for each record.
func (c *analyzeCommand) print(made ...*apitypes.Record) error {
	for i, r := range made {
		if c.Client.JSON || c.Format == "json" {
			if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
				return err
			}
			continue
		}
		if i > 0 {
			fmt.Println()
		}
		cli.Record(os.Stdout, r, c.Format == "markdown")
	}
	return nil
}
