package data_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

// mergedPart makes one part of a table, and gives its folder.
func (r *rig) mergedPart(table string) string {
	r.check(r.Store.Conn().Exec(r.T.Context(), "OPTIMIZE TABLE "+table+" FINAL"))
	const query = "SELECT path FROM system.parts WHERE database = currentDatabase() AND table = ? AND active AND rows > 0"
	paths := must.Get(store.Column[string](r.T.Context(), r.Store, query, table))
	r.equal("parts", len(paths), 1)
	return paths[0]
}

func (r *rig) awaitDamage(table string) (found apitypes.Damage) {
	stack.Eventually(r.T, time.Minute, func() error {
		var status apitypes.Status
		r.Get("/api/v1/status", &status)
		for _, found = range status.Damage {
			if found.Table == table {
				return nil
			}
		}
		return fmt.Errorf("status reports %+v", status.Damage)
	})
	return found
}

func TestDamagedPartsAreSetAsideAndReported(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, "--analyze-after=0")
	r := newRig(t, s)
	const sessions = 600
	var requests []otlp.Request
	for n := 1; n <= sessions; n++ {
		requests = append(requests, tracedTurn(fmt.Sprint("s", n), "ann", n)[1])
	}
	r.send(requests...)
	rows := r.rows("events")
	events, calls := r.mergedPart("events"), r.mergedPart("calls")
	lastGranule := must.Get(store.Column[uint64](t.Context(), r.Store, `SELECT rows_in_granule
		FROM mergeTreeIndex(currentDatabase(), events) WHERE rows_in_granule > 0 ORDER BY mark_number DESC LIMIT 1`))[0]

	s.Stop(syscall.SIGKILL)
	data := must.Get(os.ReadFile(filepath.Join(events, "data.bin")))
	clear(data[len(data)-100:])
	r.check(os.WriteFile(filepath.Join(events, "data.bin"), data, 0o600))
	r.check(os.Truncate(filepath.Join(calls, "data.bin"), 0)) // ClickHouse notices this itself
	s.Restart(t, syscall.SIGKILL)

	r.equal("a search", r.status("/search?q=clerk"), http.StatusOK)
	lost := int(*r.awaitDamage("events").LostRows)
	if lost != int(lastGranule) || lost == rows {
		t.Errorf("%d of %d rows are lost, and the damaged granule has %d", lost, rows, lastGranule)
	}
	stack.Eventually(t, time.Minute, func() error { return same(r.rows("events")+lost, rows) })
	r.equal("the rows lost of a part that does not open", r.awaitDamage("calls").LostRows, (*uint64)(nil))
	r.equal("sessions", len(r.Client.Sessions()), sessions)
	output, _ := stack.Run(t, "status", "--server", r.API)
	if !strings.Contains(output, fmt.Sprint("Rows lost: ", lost)) || !strings.Contains(output, "synapsee replay") {
		t.Errorf("the command says %s", output)
	}

	// No deletion reaches into what was set aside, so it goes with the next.
	r.delete("/sessions/s1")
	r.check(r.Finish(t.Context(), time.Now().Add(time.Hour)))
	r.equal("parts set aside", must.Get(store.Column[string](t.Context(), r.Store,
		"SELECT name FROM system.detached_parts")), []string{})
}
