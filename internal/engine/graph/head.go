package graph

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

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
	reused  bool  // it was made after Trim had dropped a graph
}

func (h head) properties() map[string]any {
	return map[string]any{
		"_stamp": h.stamp, "_writes": h.writes, "_written": h.written, "_size": h.size, "_horizon": h.horizon,
		"_reused": h.reused,
	}
}

func (db *DB) head(ctx context.Context, workspace string) (head, error) {
	rows, err := db.read(ctx, workspace,
		`MATCH (h:_Graph) RETURN h._version, h._stamp, h._writes, h._written, h._size, h._horizon, h._reused`, nil)
	if err != nil {
		return head{}, err
	}
	var h head
	for _, r := range rows {
		h = head{r.int(0), r.int(1), r.int(2), r.int(3), r.int(4), r.int(5), r.bool(6)}
	}
	if known := int64(len(migrationFiles())); h.version > known {
		return head{}, fmt.Errorf("the graph of workspace %q is at version %d and this binary knows only %d: %w", workspace,
			h.version, known, migrations.ErrNewer)
	}
	if h.writes > 0 {
		return h, nil
	}
	// A new graph takes over the horizon of the one that Trim dropped.
	if h.horizon, err = db.number(ctx, db.horizonsKey(), workspace); err != nil {
		return head{}, err
	}
	h.reused, err = db.do(ctx, "EXISTS", db.horizonsKey()).Bool()
	return h, err
}

func (h head) horizonTime() time.Time {
	if h.horizon == 0 {
		return time.Time{}
	}
	return time.UnixMilli(h.horizon).UTC()
}

// headCache spares an idle process from reading every graph's head again and again.
type headCache struct {
	mu   sync.Mutex
	last map[string]head // replaced, never changed
}

// allHeads gives the head of every graph, and lists the workspaces whose graphs have lost writes. It reads the heads
// of the graphs that were written since its last call, and so many of the others, picked at random.
func (db *DB) allHeads(ctx context.Context, others int) (heads map[string]head, behind []string, err error) {
	counted, err := db.hash(ctx, db.writesKey())
	if err != nil {
		return nil, nil, err
	}
	db.heads.mu.Lock()
	last := db.heads.last
	db.heads.mu.Unlock()
	heads = make(map[string]head, len(counted))
	for workspace, writes := range counted {
		h, known := last[workspace]
		if !known || h.writes != writes || rand.IntN(len(counted)) < others {
			if h, err = db.head(ctx, workspace); err != nil {
				return nil, nil, err
			}
		}
		heads[workspace] = h
		if h.writes < writes {
			behind = append(behind, workspace)
		}
	}
	db.heads.mu.Lock()
	db.heads.last = heads
	db.heads.mu.Unlock()
	return heads, behind, nil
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
	heads, _, err := db.allHeads(ctx, math.MaxInt)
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
	// Listed first, or a crash could leave a graph that nothing bounds or prunes.
	if err := db.do(ctx, "HSETNX", db.writesKey(), workspace, 0).Err(); err != nil {
		return head{}, err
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
