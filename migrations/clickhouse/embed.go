// Package clickhouse holds the numbered ClickHouse migrations.
//
// Every statement must be safe to run twice, and from two places at once. {replicated} stands
// before a MergeTree engine's name, and becomes "Replicated" in a database that replicates.
package clickhouse

import "embed"

// Files are named NNNN_what.sql, and hold statements that each end with a semicolon at the end of a line.
//
//go:embed *.sql
var Files embed.FS
