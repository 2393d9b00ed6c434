package graph

import (
	"context"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/synapsee/synapsee/migrations"
	scripts "github.com/synapsee/synapsee/migrations/falkordb"
)

// head is the one _Graph node of a graph. Every write replaces it. A graph that does not exist has the zero head.
type head struct {
	version int64
	stamp   int64 // random, so that it also tells apart histories that parted at a snapshot
	writes  int64
	written int64 // Unix milliseconds
	size    int64 // estimated bytes
	horizon int64 // Unix milliseconds: the age of the newest unit that Trim dropped
}

func (h head) properties() map[string]any {
	return map[string]any{
		"_stamp": h.stamp, "_writes": h.writes, "_written": h.written, "_size": h.size, "_horizon": h.horizon,
	}
}

func (db *DB) head(ctx context.Context, workspace string) (head, error) {
	rows, err := db.read(ctx, workspace,
		`MATCH (h:_Graph) RETURN h._version, h._stamp, h._writes, h._written, h._size, h._horizon`, nil)
	if err != nil || len(rows) == 0 {
		return head{}, err
	}
	r := rows[0]
	h := head{r.int(0), r.int(1), r.int(2), r.int(3), r.int(4), r.int(5)}
	if known := int64(len(migrationFiles())); h.version > known {
		return head{}, fmt.Errorf("the graph of workspace %q is at version %d and this binary knows only %d: %w", workspace,
			h.version, known, migrations.ErrNewer)
	}
	return h, nil
}

var migrationFiles = sync.OnceValue(func() (files []string) {
	entries, _ := fs.ReadDir(scripts.Files, ".") // embedded, so it cannot fail
	for _, entry := range entries {
		files = append(files, string(must(scripts.Files.ReadFile(entry.Name()))))
	}
	return files
})

// Migrate brings every graph up to this binary's version, and refuses one that is newer.
// A write does the same for its own graph, so nothing waits for this.
func (db *DB) Migrate(ctx context.Context) error {
	heads, _, err := db.heads(ctx)
	if err != nil {
		return err
	}
	for workspace, h := range heads {
		if h.version == 0 {
			continue // lost; the repair makes it anew
		}
		if _, err := db.migrate(ctx, workspace, h); err != nil {
			return err
		}
	}
	return nil
}

// migrate creates the graph if need be, and returns its head.
func (db *DB) migrate(ctx context.Context, workspace string, h head) (head, error) {
	files := migrationFiles()
	if h.version == int64(len(files)) {
		return h, nil
	}
	for i := int(h.version); i < len(files); i++ {
		record := fmt.Sprintf(
			`MERGE (h:_Graph) ON CREATE SET h._version = 0, h._stamp = 0 WITH h WHERE h._version < %d SET h._version = %[1]d`,
			i+1)
		for statement := range strings.SplitSeq(files[i]+record, ";\n") {
			_, err := db.run(ctx, "GRAPH.QUERY", workspace, []byte(statement))
			if err != nil && !strings.Contains(err.Error(), "already indexed") {
				return head{}, fmt.Errorf("migrate the graph of workspace %q to version %d: %w", workspace, i+1, err)
			}
		}
	}
	return db.head(ctx, workspace)
}
