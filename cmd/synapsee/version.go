package main

import "runtime/debug"

// version is set by make and by the Dockerfile. A plain go install has what Go records instead.
var version string

func buildVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok && version == "" {
		return build.Main.Version
	}
	return version
}
