package upgrade_test

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/testkit/must"
)

// A store that has run a migration never runs it again, so a change to one would reach new stores only.
func TestMigrationsAreAppendOnly(t *testing.T) {
	today := map[string]string{}
	root := os.DirFS(repository)
	for _, name := range must.Get(fs.Glob(root, "migrations/*/[0-9]*")) {
		today[name] = string(must.Get(fs.ReadFile(root, name)))
	}
	check(t, compareMigrations(releasedMigrations(t), today).err())
}

func TestChangedMigrationsAreNoticed(t *testing.T) {
	const folder = "migrations/clickhouse/"
	released := releasedMigrations(t)
	for name, c := range map[string]struct{ file, content, want string }{
		"appended": {"0012_more.sql", "SELECT 1", ""},
		"edited":   {"0003_names.sql", "SELECT 1", "0003_names.sql: has changed"},
		"removed":  {"0003_names.sql", "", "0003_names.sql: is gone"},
		"inserted": {"0011_z.sql", "SELECT 1", "0011_z.sql: needs a number above 0011"},
	} {
		t.Run(name, func(t *testing.T) {
			today := maps.Clone(released)
			today[folder+c.file] = c.content
			if c.content == "" {
				delete(today, folder+c.file)
			}
			compareMigrations(released, today).expect(t, c.want)
		})
	}
}

func releasedMigrations(t *testing.T) map[string]string {
	t.Helper()
	requireReleaseCommit(t)
	files := map[string]string{}
	for name := range strings.FieldsSeq(git(t, "ls-tree", "-r", "--name-only", releaseCommit, "migrations")) {
		if path.Ext(name) != ".go" {
			files[name] = git(t, "show", releaseCommit+":"+name)
		}
	}
	return files
}

func compareMigrations(released, today map[string]string) (r report) {
	last := map[string]string{}
	for name, content := range released {
		last[path.Dir(name)] = max(last[path.Dir(name)], migrationNumber(name))
		now, found := today[name]
		if !found {
			r.add(name, "is gone")
		} else if now != content {
			r.add(name, "has changed; put the change in a new migration")
		}
	}
	for name := range today {
		_, old := released[name]
		if !old && migrationNumber(name) <= last[path.Dir(name)] {
			r.add(name, "needs a number above %s", last[path.Dir(name)])
		}
	}
	return r
}

func migrationNumber(name string) string {
	number, _, _ := strings.Cut(path.Base(name), "_")
	return number
}
