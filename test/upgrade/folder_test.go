package upgrade_test

import (
	"fmt"
	"testing"

	"github.com/synapsee/synapsee/test/stack"
)

// folder is a data folder that the release has written, with what the release said of it.
type folder struct {
	*server
	team    *team
	archive archive
	backlog *backlog
	// erased is a workspace that was deleted.
	erased client

	snapshots []*snapshot
	// arrived is what the release makes of the backlog's events, and backlogRecords has its records of some.
	arrived        *snapshot
	backlogRecords []string
}

func TestReleasedFolderOpensWhole(t *testing.T) {
	today := stack.Binary(t)
	f := writeFolder(t)
	if t.Failed() {
		t.Fatal("the release did not write the folder that this test needs")
	}

	// The custom source now has the encoding that one of the dead letters needs.
	source := customSource + ",encoding=otlp_json"
	flags := []string{"--analyze-after=1s", "--session-attribute=team", "--source", source}
	f.start(today, flags...)
	f.checkWhole()
	f.checkBackfilled()

	// Whatever the first start has converted or caught up on, a second must not do again.
	f.stop()
	f.start(today, flags...)
	f.team.carryOn()
	f.archive.carryOn()
	f.backlog.checkAnalysed(f.backlogRecords)
	f.awaitSame(f.arrived, f.backlog.client)
}

func writeFolder(t *testing.T) *folder {
	release := releaseBinary(t)
	flags := []string{"--session-attribute=team", "--source", customSource}
	s := newServer(t)
	s.start(release, append(flags, "--analyze-after=1s")...)
	f := &folder{
		server:  s,
		team:    &team{client: s.admin("team")},
		archive: archive{s.admin("archive")},
		backlog: newBacklog(s.admin("backlog")),
		erased:  s.admin("erased"),
	}
	control := s.admin("control")
	erasedRun := failedRun("erased", "ann", "charge")
	f.erased.send(erasedRun)
	f.backlog.sendAll(control)
	f.backlog.sendTelemetry()
	f.archive.sendTelemetry()
	f.team.sendTelemetry()

	f.archive.write()
	f.team.write()
	f.erased.post("/tasks"+project, object{"title": "Erase this"})
	f.erased.delete("/workspace?confirm=erased")
	f.archive.awaitExpiry()
	f.backlog.awaitAnalysed()
	control.awaitAnalysed()
	f.requireEveryTable()
	f.stop()

	// From here on the release analyses nothing.
	s.start(release, append(flags, "--analyze-after=1h")...)
	f.team.awaitIdle()
	f.snapshots = []*snapshot{f.team.snapshot(), takeSnapshot(f.archive.client), takeSnapshot(f.erased)}
	f.arrived = telemetrySnapshot(control)
	f.team.records = f.team.recordedSessions()
	f.backlogRecords = f.backlog.values("/records", "items.#.id")
	f.requireEveryRoute()
	f.backlog.leaveUnanalysed()
	f.stop()
	f.backlog.hook.down.Store(false)
	f.team.alerts = f.team.hook.received()

	// Among what waits is all that was deleted or has expired, sent again. None of it may come back.
	f.backlog.fillTopics(func(gateway string) {
		f.team.sendTo(gateway, f.team.deletedRuns()...)
		f.archive.sendTo(gateway, f.archive.expiredExports()...)
		f.erased.sendTo(gateway, erasedRun)
	})
	return f
}

func (f *folder) checkWhole() {
	f.backlog.awaitIdle()
	f.backlog.checkAnalysed(f.backlogRecords)
	f.awaitSame(f.arrived, f.backlog.client)
	for _, s := range f.snapshots {
		f.awaitSame(s, s.client)
	}
	f.team.checkAccess()
	f.team.checkDeleted()
	f.expect("sessions of a deleted workspace", f.erased.sessions(), []string{})
	f.expect("alerts", f.team.hook.received(), f.team.alerts)
}

// checkBackfilled waits until the new tables are filled, which must change no answer.
func (f *folder) checkBackfilled() {
	for _, s := range f.snapshots {
		f.eventually(func() error {
			if progress := s.client.get("/status").Get("backfill"); progress.Exists() {
				return fmt.Errorf("the backfill is at %s", progress.Raw)
			}
			return nil
		})
		f.awaitSame(s, s.client)
	}
}

// awaitSame is patient, since a later release may fill new tables in the background.
func (f *folder) awaitSame(s *snapshot, c client) {
	f.t.Helper()
	f.eventually(func() error { return s.compare(c).err() })
}
