package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// addStorage tells of a low disk, of damaged parts and of what Kafka lost.
func (m *Monitor) addStorage(ctx context.Context, status *apitypes.Status) error {
	disk, err := m.Store.Disk(ctx)
	if err != nil {
		return err
	}
	status.Disk = apitypes.Disk{FreeBytes: disk.Free, ReserveBytes: disk.Reserve(), Low: disk.Low()}
	if disk.Low() {
		status.Disk.Message = disk.Shortage() + ". Free some space, delete data or shorten the retention."
	}
	if err := m.addKafkaLosses(ctx, status); err != nil {
		return err
	}
	losses, err := m.Store.Losses(ctx)
	status.Damage = make([]apitypes.Damage, len(losses))
	for i, l := range losses {
		status.Damage[i] = apitypes.Damage{
			Table: l.Table, Part: l.Part, LostRows: l.Rows, Found: l.Found, Message: describeLoss(l),
		}
	}
	return err
}

func describeLoss(l store.Loss) string {
	text := fmt.Sprintf("A damaged part of the table %s was set aside on %s. ", l.Table, l.Found.Format("2006-01-02"))
	switch {
	case l.Rows == nil:
		text += "Its rows are lost, unless ClickHouse still had the parts that it was merged from."
	case *l.Rows == 0:
		return text + "No row was lost."
	default:
		text += fmt.Sprintf("Rows lost: %d.", *l.Rows)
	}
	if slices.Contains([]string{"steps", "units", "calls"}, l.Table) {
		return text + ` "synapsee replay" makes them again from the events that are stored.`
	}
	return text
}
