package store

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/migrations"
)

// oldestVersion is the first long-term release in which the text index is stable.
var oldestVersion = []int{26, 3}

// server is what differs between the servers that a Store may meet.
type server struct {
	// databaseEngine is empty if the database does not exist.
	databaseEngine string
	cloud          bool
	// indexesPartsOfWords says that LIKE can use the text index, which it cannot in 26.3.
	indexesPartsOfWords bool
}

func describeServer(ctx context.Context, conn driver.Conn, database string) (sv server, err error) {
	err = conn.QueryRow(ctx, `SELECT any(engine),
		toBool(EXISTS(SELECT 1 FROM system.settings WHERE name = 'cloud_mode' AND value = '1')),
		toBool(EXISTS(SELECT 1 FROM system.settings WHERE name = 'text_index_like_max_postings_to_read'))
		FROM system.databases WHERE name = ?`, database,
	).Scan(&sv.databaseEngine, &sv.cloud, &sv.indexesPartsOfWords)
	if err != nil {
		return sv, fmt.Errorf("reach ClickHouse: %w", err)
	}
	return sv, nil
}

func checkVersion(version string) error {
	var year, month int
	if _, err := fmt.Sscanf(version, "%d.%d", &year, &month); err != nil {
		return fmt.Errorf("ClickHouse gives its version as %q: %w", version, err)
	}
	if slices.Compare([]int{year, month}, oldestVersion) < 0 {
		return fmt.Errorf("ClickHouse %s is older than %d.%d: %w", version, oldestVersion[0], oldestVersion[1],
			migrations.ErrOldEngine)
	}
	return nil
}

// settings go with every statement. Those of the URL have the last word.
func (sv server) settings(ofURL clickhouse.Settings) clickhouse.Settings {
	settings := clickhouse.Settings{
		"async_insert":       0, // batches are large already, and buffering them only adds delay
		"optimize_on_insert": 0, // a batch seldom holds a row twice, and readers allow for it
		// A new part is soon merged, and until then is small enough to scan.
		"exclude_materialize_skip_indexes_on_insert": "by_word",
		"max_query_size": 16 << 20, // a query may list the units of a whole batch
		// With them FINAL may miss a row's latest version, if that lies in an older part.
		"use_skip_indexes_if_final": 0,
		// Deleted rows are out of sight even where the deletion still waits, for disk space or on another replica.
		"apply_mutations_on_fly": 1,
	}
	if sv.indexesPartsOfWords {
		// So many of the index's words may contain a part. Past that ClickHouse reads all the text instead.
		settings["text_index_like_max_postings_to_read"] = 100_000
	}
	if sv.cloud {
		// A node first catches up with the others' writes. On plain replicas this would only make reads need Keeper.
		settings["select_sequential_consistency"] = 1
	}
	if sv.databaseEngine == "Replicated" {
		settings["distributed_ddl_output_mode"] = "none_only_active" // a replica that is away catches up later
	}
	maps.Copy(settings, ofURL)
	return settings
}

// syncTables has every table sync what it writes, unless the server does so for all. Kafka's offsets are committed once
// an insert returns, and a merge or a deletion replaces parts that were safe.
func (s *Store) syncTables(ctx context.Context) error {
	tables, err := Column[string](ctx, s, `SELECT name FROM system.tables WHERE database = currentDatabase()
		AND endsWith(engine, 'MergeTree') AND NOT startsWith(engine, 'Shared')
		AND position(engine_full, 'fsync_after_insert') = 0
		AND (SELECT countIf(value = '1') FROM system.merge_tree_settings
			WHERE name IN ('fsync_after_insert', 'fsync_part_directory', 'min_rows_to_fsync_after_merge')) < 3`)
	if err != nil {
		return err
	}
	for _, table := range tables {
		err := s.conn.Exec(ctx, "ALTER TABLE "+quoted(table)+" MODIFY SETTING fsync_after_insert = 1, "+
			"fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, min_compressed_bytes_to_fsync_after_fetch = 1")
		if err != nil && !hasCode(err, codeAccessDenied) {
			return fmt.Errorf("have the table %s synced: %w", table, err)
		}
	}
	return nil
}
