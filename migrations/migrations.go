// Package migrations holds the numbered schema changes of both stores, a folder for each.
package migrations

import "errors"

// ErrNewer is wrapped by the error for a store that a later release has migrated. No waiting cures it.
var ErrNewer = errors.New("upgrade synapsee")

// ErrOldEngine is wrapped by the error for an engine whose version is too old. No waiting cures that either.
var ErrOldEngine = errors.New("upgrade it")
