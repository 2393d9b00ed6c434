// Package writeguard mends two ways in which libchdb loses what it writes.
//
// It takes a failed write for a good one: its copy of WriteBufferFromFileDescriptor has the throw commented out.
// On a full disk it acknowledges inserts, and finishes merges, whose files are empty. Dying at the failed write instead
// leaves only a temporary part, which the next start removes, and the client tries again.
//
// And a merge syncs all its files but those of a text index, so that a power cut breaks the new part. Those files are
// opened with O_DSYNC.
package writeguard
