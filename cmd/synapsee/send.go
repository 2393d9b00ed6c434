package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/exportdir"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

type sendCommand struct {
	Files  otlp.FileOptions `embed:""`
	Sender apiclient.Sender `embed:""`
}

func (c *sendCommand) Run(ctx context.Context) error {
	sources, err := exportdir.Sources(c.Files.Paths)
	if err != nil {
		return err
	}
	c.Sender.SourceOf = sources
	result, err := c.Sender.Send(ctx, c.Files.Read(os.Stdin))
	if c.Sender.Client.JSON {
		err = errors.Join(err, json.NewEncoder(os.Stdout).Encode(result))
	} else {
		for _, problem := range result.Problems {
			fmt.Fprintln(os.Stderr, problem)
		}
		fmt.Printf("Events sent: %d, requests: %d\n", result.Events, result.Requests)
	}
	if err == nil && len(result.Problems) > 0 {
		return errors.New("not everything was sent")
	}
	return err
}
