package pipeline

import (
	"context"
	"log/slog"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// graphPatience is how long the status waits for FalkorDB.
const graphPatience = time.Second

// graphStatus takes the sum of the ingestors' committed offsets. A graph that does not answer is no error.
func (m *Monitor) graphStatus(ctx context.Context, workspace string, committed int64) (apitypes.GraphStatus, error) {
	asking, cancel := context.WithTimeout(ctx, graphPatience)
	defer cancel()
	health, err := m.Graph.Health(asking, workspace, committed)
	if err != nil {
		slog.DebugContext(ctx, "the status is given without the graph", "error", err)
		return apitypes.GraphStatus{State: apitypes.GraphUnreachable}, ctx.Err()
	}
	if health.Unaudited && !health.Behind { // it may lack whatever there is
		health.Behind, err = m.Store.Holds(ctx, "units", "workspace = ?", workspace)
		if err != nil {
			return apitypes.GraphStatus{}, err
		}
	}
	status := apitypes.GraphStatus{State: apitypes.GraphCurrent}
	if health.Behind {
		status.State = apitypes.GraphBehind
	}
	if last := health.LastRepair; last.Units > 0 {
		status.LastRepair = &apitypes.GraphRepair{At: last.At, Units: last.Units}
	}
	return status, nil
}
