package sqlreader

import (
	"flag"
	"os"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the chart's file")

func TestComposeAndTheChartHaveTheseUsers(t *testing.T) {
	const path = "../../../deploy/helm/synapsee/files/clickhouse-sql.xml"
	users := Names{"synapsee"}.Users("")
	users[0].PasswordEnv = "CLICKHOUSE_PASSWORD"
	want := "<!-- The users for SQL. The test of internal/engine/sqlreader writes this file. -->\n" + XML(users...)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is outdated (%v): run this test with -update", path, err)
	}
}
