package store

import (
	"errors"
	"testing"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/synapsee/synapsee/migrations"
)

func TestVersionsAreComparedAsNumbers(t *testing.T) {
	for version, tooOld := range map[string]bool{
		"25.12.1.1": true, "26.2.9.9": true, "26.3.1.1": false, "26.10.1.1": false, "27.1.1.1": false,
	} {
		if err := checkVersion(version); errors.Is(err, migrations.ErrOldEngine) != tooOld {
			t.Errorf("%s: %v", version, err)
		}
	}
}

func TestOnlyTheCloudReadsWithSequentialConsistency(t *testing.T) {
	const name = "select_sequential_consistency"
	replicas := server{databaseEngine: "Replicated"}
	if replicas.settings(nil)[name] != nil || (server{cloud: true}).settings(nil)[name] != 1 {
		t.Errorf("replicas get %v", replicas.settings(nil))
	}
	if replicas.settings(clickhouse.Settings{name: 1})[name] != 1 {
		t.Error("the URL's own setting is lost")
	}
}
