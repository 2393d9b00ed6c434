package store

import (
	"context"
	"fmt"
)

// Disk is the space on ClickHouse's disk, in bytes.
type Disk struct{ Free, Capacity uint64 }

// Reserve is the space below which telemetry is refused. It is left for deleting, which writes before it frees, and
// for what people write.
func (d Disk) Reserve() uint64 { return min(max(d.Capacity/4, 160<<20), 1<<30) }

// Low reports whether less than the reserve is free.
func (d Disk) Low() bool { return d.Free < d.Reserve() }

// Shortage says in words that the disk is low.
func (d Disk) Shortage() string {
	return fmt.Sprintf("ClickHouse's disk has %d MiB free, and telemetry is refused below %d MiB",
		d.Free>>20, d.Reserve()>>20)
}

// Disk asks the server.
func (s *Store) Disk(ctx context.Context) (d Disk, err error) {
	err = s.conn.QueryRow(ctx, "SELECT filesystemAvailable(), filesystemCapacity()").Scan(&d.Free, &d.Capacity)
	if err != nil {
		return d, fmt.Errorf("ask ClickHouse for its disk space: %w", err)
	}
	s.disk.Store(&d)
	return d, nil
}

// RoomForTelemetry fails if the disk was low when Watch last looked.
func (s *Store) RoomForTelemetry() error { return s.room(1) }

// RoomForBacklog is RoomForTelemetry for what Kafka has already, which may take half of the reserve.
func (s *Store) RoomForBacklog() error { return s.room(2) }

func (s *Store) room(fraction uint64) error {
	d := s.disk.Load()
	if d == nil || d.Free >= d.Reserve()/fraction {
		return nil
	}
	return fmt.Errorf("the disk is nearly full: %s", d.Shortage())
}
