package main

import "runtime/debug"

// version is set by the linker where the build has no repository to take it from.
var version string

func buildVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		return build.Main.Version
	}
	return version
}
