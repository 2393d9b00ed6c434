package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
)

const scoresPath = "/api/v1/scores"

type scoresCommand struct {
	Client  apiclient.Options   `embed:""`
	List    listScoresCommand   `cmd:"" default:"withargs" help:"List a session's scores, or the workspace's latest."`
	Add     addScoresCommand    `cmd:"" help:"Score a session, a trace or a step."`
	Delete  deleteScoreCommand  `cmd:"" help:"Delete a score."`
	Names   scoreNamesCommand   `cmd:"" help:"List the names that scores have."`
	Trend   scoreTrendCommand   `cmd:"" help:"Follow a score over time."`
	Outcome scoreOutcomeCommand `cmd:"" help:"Show or set which score is a run's real outcome."`
}

type listScoresCommand struct {
	Session string `arg:"" optional:"" help:"An id or a readable name."`
	Name    string `env:"-" help:"Only scores with this name."`
	Source  string `env:"-" help:"Only those from api, person, telemetry or langfuse."`
	Limit   int    `default:"20" help:"Most scores to list, up to 1000."`
	Cursor  string `help:"The next_cursor of an earlier --json list."`
}

func (l *listScoresCommand) Run(ctx context.Context, c *scoresCommand) error {
	path := scoresPath
	if l.Session != "" {
		path = "/api/v1/sessions/" + apiclient.Segment(l.Session) + "/scores"
	}
	query := url.Values{"name": {l.Name}, "source": {l.Source}, "limit": {strconv.Itoa(l.Limit)}, "cursor": {l.Cursor}}
	return show(ctx, c.Client, path+filterFlags{}.query(query), cli.Scores)
}

type addScoresCommand struct {
	Session string   `arg:"" help:"A session's id or readable name, or a trace's id."`
	Scores  []string `arg:"" name:"name=value" sep:"none" help:"A value is a number, true, false or a text."`
	Span    string   `env:"-" help:"The step that the scores are about. Give its trace's id in place of the session."`
	Comment string   `env:"-" help:"Why."`
	ID      string   `name:"id" env:"-" help:"Replace your score with this id."`
}

func (a *addScoresCommand) Run(ctx context.Context, c *scoresCommand) error {
	if a.ID != "" && len(a.Scores) > 1 {
		return fmt.Errorf("--id is that of one score, and %d are given", len(a.Scores))
	}
	var body apitypes.NewScores
	for _, pair := range a.Scores {
		name, value, found := strings.Cut(pair, "=")
		if !found {
			return fmt.Errorf("%q: expected NAME=VALUE, such as passed=false", pair)
		}
		// A trace's id leads to its session also where a session's is expected.
		item := apitypes.NewScore{
			Name: name, Value: apitypes.ScoreValue(value), SessionID: a.Session, Comment: a.Comment, ID: a.ID,
		}
		if a.Span != "" {
			item.SessionID, item.TraceID, item.SpanID = "", a.Session, a.Span
		}
		body.Items = append(body.Items, item)
	}
	return call(ctx, c.Client, http.MethodPost, scoresPath, body, cli.ScoresAdded)
}

type deleteScoreCommand struct {
	Key string `arg:"" help:"The score's key, or the id that you gave it."`
}

func (d *deleteScoreCommand) Run(ctx context.Context, c *scoresCommand) error {
	return act(ctx, c.Client, http.MethodDelete, scoresPath+"/"+apiclient.Segment(d.Key), nil, "Deleted.")
}

type scoreNamesCommand struct{}

func (scoreNamesCommand) Run(ctx context.Context, c *scoresCommand) error {
	return show(ctx, c.Client, scoresPath+"/names?limit=1000", cli.ScoreNames)
}

type scoreTrendCommand struct {
	Name     string      `arg:"" help:"The score's name."`
	By       string      `help:"Group by build, service or environment."`
	Interval string      `default:"week" help:"Count by hour, day or week."`
	Filter   filterFlags `embed:""`
	Limit    int         `default:"20" help:"Most groups to list, up to 1000."`
}

func (t *scoreTrendCommand) Run(ctx context.Context, c *scoresCommand) error {
	query := url.Values{"name": {t.Name}, "by": {t.By}, "interval": {t.Interval}, "limit": {strconv.Itoa(t.Limit)}}
	return show(ctx, c.Client, scoresPath+"/trends"+t.Filter.query(query), cli.ScoreTrends)
}

type scoreOutcomeCommand struct {
	Condition string `arg:"" optional:"" help:"When a run has passed, such as passed=true or 'accuracy>=0.8'."`
}

func (o *scoreOutcomeCommand) Run(ctx context.Context, c *scoresCommand) error {
	const path = "/api/v1/settings"
	if o.Condition == "" {
		return show(ctx, c.Client, path, cli.OutcomeScore)
	}
	return call(ctx, c.Client, http.MethodPatch, path, apitypes.Settings{OutcomeScore: &o.Condition}, cli.OutcomeScore)
}
