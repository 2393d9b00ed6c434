//go:build !(linux && amd64)

package writeguard

// Install does nothing on this platform, where only ClickHouse's reserve of free space stands against a full disk.
func Install(string, uintptr, string) error { return nil }
