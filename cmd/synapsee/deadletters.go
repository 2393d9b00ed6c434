package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/synapsee/synapsee/internal/client"
	"github.com/synapsee/synapsee/internal/deadletter"
	"github.com/synapsee/synapsee/internal/page"
)

type deadLettersCommand struct {
	List  listDeadLettersCommand  `cmd:"" help:"Show the workspace's dead letters, with masked samples."`
	Retry retryDeadLettersCommand `cmd:"" help:"Put the workspace's dead letters back on their topics."`
}

type listDeadLettersCommand struct {
	Client client.Options `embed:""`
	Limit  int            `default:"50" help:"Most letters to show."`
	Cursor string         `help:"Go on where an earlier list ended."`
}

func (c *listDeadLettersCommand) Run(ctx context.Context) error {
	var list page.List[deadletter.DeadLetter]
	path := fmt.Sprintf("/api/v1/dead-letters?limit=%d&cursor=%s", c.Limit, url.QueryEscape(c.Cursor))
	if err := c.Client.Do(ctx, http.MethodGet, path, nil, &list); err != nil {
		return err
	}
	if c.Client.JSON {
		return json.NewEncoder(os.Stdout).Encode(list)
	}
	if len(list.Items) == 0 {
		fmt.Println("There are no dead letters.")
	}
	for _, l := range list.Items {
		// Quoted, since a sender's bytes must not steer the terminal.
		fmt.Printf("%s  %s  %s/%d/%d  %d bytes\n  reason %q\n  sample %q\n",
			l.Time.Format(time.RFC3339), l.Stage, l.Topic, l.Partition, l.Offset, l.Bytes, l.Reason, l.Sample)
	}
	if list.NextCursor != "" {
		fmt.Println("There are more: add --cursor", list.NextCursor)
	}
	return nil
}

type retryDeadLettersCommand struct {
	Client client.Options `embed:""`
}

func (c *retryDeadLettersCommand) Run(ctx context.Context) error {
	var result deadletter.Retried
	if err := c.Client.Do(ctx, http.MethodPost, "/api/v1/dead-letters/retry", nil, &result); err != nil {
		return err
	}
	if c.Client.JSON {
		return json.NewEncoder(os.Stdout).Encode(result)
	}
	fmt.Printf("Records put back: %d. One that fails again becomes a new dead letter.\n", result.Retried)
	return nil
}
