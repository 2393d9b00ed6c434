package main

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/engine/graph"
	"github.com/synapsee/synapsee/internal/engine/kafka"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/store"
)

var errNoStack = errors.New("no synapsee up is running")

// operatorFlags are the settings of a command that reaches the engines directly, and then ends.
type operatorFlags struct {
	DataDir string        `placeholder:"DIR" help:"Use the engines of the synapsee up that runs on this folder. Default, when no engine is given: ~/.local/share/synapsee."`
	Kafka   kafka.Config  `embed:"" group:"External engines"`
	Store   store.Config  `embed:"" group:"External engines"`
	Graph   graph.Config  `embed:"" group:"External engines"`
	Wait    waitFlags     `embed:""`
	Log     ops.LogConfig `embed:""`
}

// withEngines is withProcess, after the engines that no flag gives have been looked for in a running local stack.
// What e holds must be f's own: engines{Store: &f.Store}, for a command that needs only ClickHouse.
func (f *operatorFlags) withEngines(ctx context.Context, e engines, work func(*process) error) error {
	if err := f.findLocal(); err != nil {
		return err
	}
	e.AwaitGraph = true
	return processFlags{Log: f.Log, Wait: f.Wait}.withProcess(ctx, e, work)
}

// findLocal mixes local engines with external ones only when --data-dir says so.
func (f *operatorFlags) findLocal() error {
	hasKafka, hasStore, hasGraph := len(f.Kafka.Brokers) > 0, f.Store.URL != "", f.Graph.URL != ""
	if (hasKafka && hasStore && hasGraph) || (f.DataDir == "" && (hasKafka || hasStore || hasGraph)) {
		return nil
	}
	dir, err := dataDir(f.DataDir)
	if err != nil {
		return err
	}
	local, err := localstack.ReadManifest(dir)
	if errors.Is(err, syscall.EACCES) {
		return fmt.Errorf("%w: run this as the user who runs synapsee up", err)
	}
	if err != nil || local.PIDs.Stack == 0 || syscall.Kill(local.PIDs.Stack, 0) == syscall.ESRCH { //nolint:errorlint // never wrapped
		return fmt.Errorf("%w on %s: start it, name its folder with --data-dir, or give the engines' addresses "+
			"(see --help)", errNoStack, dir)
	}
	if hasKafka {
		local.KafkaBroker = ""
	}
	if hasStore {
		local.ClickHouseURL = ""
	}
	if hasGraph {
		local.FalkorDBURL = ""
	}
	useLocal(local.Endpoints, &f.Kafka, &f.Store, &f.Graph)
	return nil
}
