// Synapsee turns the OTLP telemetry of AI agents into a graph of what they did together.
//
// This package holds flags and wiring only: one file per command.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/synapsee/synapsee/internal/engine/localstack"
)

// commands lists every command, in the order of the help text.
type commands struct {
	Up     upCommand     `cmd:"" help:"Run the whole stack on this machine."`
	Send   sendCommand   `cmd:"" help:"Post saved OTLP files to a server."`
	Import importCommand `cmd:"" help:"Import the transcripts of Claude Code or Codex, a Langfuse export, or OpenAI chats."`
	Export exportCommand `cmd:"" help:"Write sessions to a folder, as Parquet, OTLP or chat messages."`
	Parse  parseCommand  `cmd:"" help:"Print what the parsers make of saved OTLP files. Needs no server."`
	Keys   keysCommand   `cmd:"" help:"Create, list and revoke API keys."`

	Sessions sessionsCommand `cmd:"" help:"List sessions, or show one."`
	Inbox    inboxCommand    `cmd:"" help:"Triage sessions: statuses, labels, flags, notes, views and export."`
	Analyze  analyzeCommand  `cmd:"" help:"Diagnose a session, a trace or saved OTLP files."`
	Filters  filtersCommand  `cmd:"" help:"List the keys and values that sessions can be filtered by."`
	Usage    usageCommand    `cmd:"" help:"Report tokens and cost by person, team, agent or model."`
	SQL      sqlCommand      `cmd:"" name:"sql" help:"Query sessions, calls, scores and findings with SQL."`
	Status   statusCommand   `cmd:"" help:"Show the pipeline's progress, and what each source sent."`
	Ask      askCommand      `cmd:"" help:"Ask Heart, the built-in agent, about your agents' runs."`
	MCP      mcpCommand      `cmd:"" name:"mcp" help:"Give a coding agent a working session in this repository, over MCP on stdio."`

	Problems problemsCommand `cmd:"" group:"Compare and track" help:"List the faults that recur across sessions, or show or mark one."`
	Compare  compareCommand  `cmd:"" group:"Compare and track" help:"Compare two records, or two groups of runs."`
	Trends   trendsCommand   `cmd:"" group:"Compare and track" help:"Count runs and findings over time, by area, agent or build."`
	Checks   checksCommand   `cmd:"" group:"Compare and track" help:"Write your own rules of what is wrong, and tune the built-in ones."`
	Learning learningCommand `cmd:"" group:"Compare and track" help:"Show what each service's model has learned from its real outcomes."`
	Suites   suitesCommand   `cmd:"" group:"Compare and track" help:"Keep sessions as regression cases, and run a command on them."`
	Scores   scoresCommand   `cmd:"" group:"Compare and track" help:"Give, list and follow scores, and say which is the real outcome."`
	Alerts   alertsCommand   `cmd:"" group:"Compare and track" help:"Set, test and remove alerts."`

	Gateway  gatewayCommand  `cmd:"" group:"Services" help:"Take OTLP and put it on Kafka."`
	Decoder  decoderCommand  `cmd:"" group:"Services" help:"Turn OTLP into raw events, and store them."`
	Parser   parserCommand   `cmd:"" group:"Services" help:"Turn raw events into facts."`
	Ingestor ingestorCommand `cmd:"" group:"Services" help:"Turn facts into summaries and the graph."`
	Analyzer analyzerCommand `cmd:"" group:"Services" help:"Analyse sessions that have gone quiet, send alerts and apply retention."`
	API      apiCommand      `cmd:"" name:"api" group:"Services" help:"Serve the API and the dashboard."`

	Delete      deleteCommand      `cmd:"" group:"Upkeep" help:"Delete a session, a person's sessions or a workspace, for good."`
	Retention   retentionCommand   `cmd:"" group:"Upkeep" help:"Show or set how long a workspace keeps events and records."`
	Replay      replayCommand      `cmd:"" group:"Upkeep" help:"Parse the stored events again, and rebuild summaries and the graph from them."`
	DeadLetters deadLettersCommand `cmd:"" group:"Upkeep" help:"List or retry the records that a stage gave up on."`
	Migrate     migrateCommand     `cmd:"" group:"Upkeep" help:"Create the topics and bring the stores' schemas up to date."`
	OpenAPI     openAPICommand     `cmd:"" name:"openapi" hidden:"" help:"Print the OpenAPI document."`

	Probe      probeCommand      `cmd:"" hidden:"" help:"Fail unless each URL answers 200."`
	Completion completionCommand `cmd:"" help:"Print the script that turns on completion in bash, zsh or fish."`
	Version    kong.VersionFlag  `env:"-" help:"Print the version."`
}

func main() {
	localstack.RunChild()
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "synapsee:", err)
		os.Exit(1)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	parser := kong.Must(&commands{},
		kong.Name("synapsee"),
		kong.Description("See what your AI agents did together, and why a run went wrong."),
		kong.DefaultEnvars("SYNAPSEE"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Vars{"version": "synapsee " + buildVersion()},
	)
	kongplete.Complete(parser)
	command, err := parser.Parse(withHelp(os.Args[1:]))
	parser.FatalIfErrorf(err)
	return command.Run()
}

// withHelp takes no arguments, and `help [COMMAND]`, for --help.
func withHelp(args []string) []string {
	if len(args) > 0 && args[0] != "help" {
		return args
	}
	return slices.Concat(args[min(1, len(args)):], []string{"--help"})
}
