// Package falkordb holds the numbered migrations of a workspace's graph.
//
// A file is Cypher statements, each ending in a semicolon. Two processes may run one at once, or one may stop
// halfway, so every statement must be safe to repeat. An index that already exists is no error.
package falkordb

import "embed"

// Files are applied in order of name; a graph's version is the number of files that it has had.
//
//go:embed *.cypher
var Files embed.FS
