// Package writeguard ends the process when a loaded library fails to write to a file.
//
// libchdb takes a failed write for a good one: its copy of WriteBufferFromFileDescriptor has the throw commented out.
// On a full disk it acknowledges inserts, and finishes merges, whose files are empty. Dying at the failed write instead
// leaves only a temporary part, which the next start removes, and the client tries again.
package writeguard
