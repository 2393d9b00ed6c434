package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/synapsee/synapsee/internal/client/cli"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/parsers"
)

type parseCommand struct {
	Files   otlp.FileOptions `embed:""`
	Parsers parsers.Config   `embed:""`
	Topic   string           `help:"Parse as if the events had come on this source topic, which decides the order of the parsers."`
	Events  bool             `help:"List every event, with the parser that claimed it and why the others declined."`
	JSON    bool             `name:"json" help:"Print JSON."`
}

func (c *parseCommand) Run() error {
	builder := cli.NewOutlineBuilder(c.Parsers, c.Topic)
	var unread error
	for request, err := range c.Files.Read(os.Stdin) {
		if err == nil {
			err = errors.Join(builder.Add(request), request.Refusal())
		}
		unread = errors.Join(unread, err)
	}
	result := builder.Build()
	switch {
	case unread != nil && len(result.Events) == 0:
	case c.JSON:
		return errors.Join(json.NewEncoder(os.Stdout).Encode(result), unread)
	default:
		fmt.Print(result.Text(c.Events))
	}
	return unread
}
