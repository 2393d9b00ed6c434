package main

import (
	"context"
	"os"
	"path/filepath"

	"github.com/mattn/go-isatty"

	"github.com/synapsee/synapsee/internal/client/cli"
)

// talksIn is where `up` keeps its files of talks.
func talksIn(dataDir string) string { return filepath.Join(dataDir, "talks") }

type askCommand struct {
	Config  cli.AskConfig `embed:""`
	DataDir string        `placeholder:"DIR" help:"The data folder of synapsee up, in which --resume looks too. Default: ~/.local/share/synapsee."`
}

func (c *askCommand) Run(ctx context.Context) error {
	data, _ := dataDir(c.DataDir) // without a home there is no such folder
	return cli.Ask(ctx, c.Config, talksIn(data), cli.Terminal{
		In: os.Stdin, Interactive: isatty.IsTerminal(os.Stdin.Fd()), Out: os.Stdout, Notes: os.Stderr,
	})
}
