package install

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
)

// falkorDBBuild is the package that the module comes from, and the one for the Redis that loads it.
// The first file of such a package is the module, and the second is Redis.
type falkorDBBuild struct{ module, server pin }

func whole(p pin) falkorDBBuild { return falkorDBBuild{p, p} }

// linuxWheel has a module that needs glibc 2.35, and a Redis that needs 2.38.
func linuxWheel(wheelPlatform, checksum string) pin {
	const module = "redislite/bin/falkordb.so"
	return pin{
		title: "FalkorDB 4.22 from PyPI (37 MB)", name: "falkordblite", version: "0.11.0", wheelPlatform: wheelPlatform,
		checksum: checksum, files: []string{module, "redislite/bin/redis-server"}, relink: module,
	}
}

// oldWheel has FalkorDB 4.16, and a Redis that runs on older systems.
func oldWheel(title, wheelPlatform, module, checksum string) pin {
	return pin{
		title: title + " from PyPI (22 MB)", name: "falkordb_bin", version: "1.4.1", wheelPlatform: wheelPlatform,
		checksum: checksum, files: []string{module, "redis-server"},
	}
}

var (
	amd64Wheel = linuxWheel("manylinux_2_38_x86_64",
		"sha512-kiLwlxPAs0Ea7qz4SOaRNyhVq7ZDYppMsKrBWzTBxD53E/Fa4Z83ZRg8FR95+/nxI5yksl8+FEY5xxYPS40rGQ==")
	arm64Wheel = linuxWheel("manylinux_2_38_aarch64",
		"sha512-B3RwIEkXd3CA5wlIPBgGuqAEtoVcGljyhFUnVyDWOXfjI/DS9cKnciimtaLwiQPSYrDPfKXpPfFTffIbXvmaMQ==")
	oldAMD64Wheel = oldWheel("Redis 8.2", "manylinux_2_17_x86_64", "falkordb.so",
		"sha512-XbzER28LEesyyBta6TDnbEolZ/h6vFGdz5nTMjlwP+BJUqMVmkvdTfnldhWmgJidtPDcTM90GWABCmWitPHMxQ==")
	oldARM64Wheel = oldWheel("Redis 8.2", "manylinux_2_17_aarch64", "falkordb.so",
		"sha512-HyqlWUiW6+1Z+JlLevBxfjzXLis6lLSRuRMGggd+PMFfwkgQxSEgffw2MVEvw+Nn8gALYBDc7toqRc/HqyuXUg==")
)

// falkorDBBuilds lists the makers' builds, in the order to try them. 4.16 has races that can crash it, so it is only
// for machines that can have no other: without pip, offline since an earlier release, or before macOS 15.
var falkorDBBuilds = map[string][]falkorDBBuild{
	"linux/amd64": {
		whole(amd64Wheel),
		{amd64Wheel, oldAMD64Wheel},
		whole(pin{
			title: "FalkorDB 4.16 (22 MB)", name: "@falkordblite/linux-x64", version: "8.2.3-falkordb.4.16.3",
			checksum: "sha512-0X4Olb3lBnMkxvGsRiTTT4q/SNTkDPaNPBGWNm8qSBoWkbY6VxgCs9jHRkkZWB11hIzjLRJbcoVSjjGuroXp6w==",
			files:    []string{"falkordb.so", "redis-server"},
		}),
		whole(oldAMD64Wheel),
	},
	"linux/arm64": {whole(arm64Wheel), {arm64Wheel, oldARM64Wheel}, whole(oldARM64Wheel)},
	"darwin/arm64": {
		whole(pin{
			title: "FalkorDB 4.18 from PyPI", name: "falkordblite", version: "0.10.0", wheelPlatform: "macosx_15_0_arm64",
			checksum: "sha512-rmjeebLOCv+8v7Fd2GV6sYnka3XFh1xHzBesylMrp9XLSHMaLlqEHAwdVY6Pisl9I7k2qqPpNJdTH7v6btSc4A==",
			files: []string{
				"redislite/bin/falkordb.so", "redislite/bin/redis-server",
				"redislite/.dylibs/libssl.3.dylib", "redislite/.dylibs/libcrypto.3.dylib",
			},
		}),
		whole(oldWheel("FalkorDB 4.16", "macosx_11_0_arm64", "falkordb.dylib",
			"sha512-2yVV1g28fCunMDt3h9tA2xJxLkezJ/zXqRp+15Vi9hu0S5vY1e02jpvIOtrnt4b2AoFX0qrse0jrp7StHUscsw==")),
	},
}

// FalkorDB is a Redis server and the module that it loads.
type FalkorDB struct{ Server, Module string }

// FalkorDB returns the first build that can be had and works on this machine. If no module loads, it returns one
// whose server runs, since starting that tells which library is missing.
func (c Cache) FalkorDB(ctx context.Context) (FalkorDB, error) {
	var fallback FalkorDB
	var unfetched error
	failure := unsupported("FalkorDB")
	unavailable := map[string]bool{}
	for _, build := range falkorDBBuilds[platform] {
		if unavailable[build.module.name] {
			continue
		}
		engine, err := c.fetchFalkorDB(ctx, build)
		if err != nil {
			unavailable[build.module.name] = true
			unfetched = cmp.Or(unfetched, err)
			continue
		}
		if err := run(ctx, filepath.Dir(engine.Server), engine.Server, "--version"); err != nil {
			failure = fmt.Errorf("FalkorDB's server does not run on this system: %w", err)
			continue
		}
		if !engine.loads(ctx) {
			fallback = cmp.Or(fallback, engine)
			continue
		}
		if unfetched != nil {
			fmt.Fprintf(c.Progress, "Using an older FalkorDB, since this failed: %v\n", unfetched)
		}
		return engine, nil
	}
	if fallback != (FalkorDB{}) {
		return fallback, ctx.Err()
	}
	return FalkorDB{}, cmp.Or(ctx.Err(), unfetched, failure)
}

func (c Cache) fetchFalkorDB(ctx context.Context, build falkorDBBuild) (FalkorDB, error) {
	moduleDir, err := c.fetch(ctx, build.module)
	if err != nil {
		return FalkorDB{}, err
	}
	serverDir, err := c.fetch(ctx, build.server)
	return FalkorDB{
		Module: filepath.Join(moduleDir, build.module.files[0]),
		Server: filepath.Join(serverDir, build.server.files[1]),
	}, err
}

// loads tries the module. A Redis that is to listen nowhere loads its modules first, and then ends.
func (f FalkorDB) loads(ctx context.Context) bool {
	cmd := exec.CommandContext(ctx, f.Server, "--port", "0", "--loadmodule", f.Module, "THREAD_COUNT", "1")
	cmd.Dir = filepath.Dir(f.Server)
	output, _ := cmd.CombinedOutput()
	return strings.Contains(string(output), "Module 'graph' loaded")
}
