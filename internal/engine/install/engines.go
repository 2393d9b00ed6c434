package install

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
)

const platform = runtime.GOOS + "/" + runtime.GOARCH

func chdb(name, checksum string) pin {
	return pin{
		title: "ClickHouse 26.7 (180 MB)", name: "@chdb/lib-" + name, version: "26.7.3-stable.1",
		checksum: checksum, files: []string{"libchdb.so"},
	}
}

func falkorDBWheel(wheelPlatform, module, checksum string) pin {
	return pin{
		title: "FalkorDB 4.16 from PyPI (22 MB)", name: "falkordb_bin", version: "1.4.1", wheelPlatform: wheelPlatform,
		checksum: checksum, files: []string{module, "redis-server"},
	}
}

var clickHouseBuilds = map[string]pin{
	"linux/amd64": chdb("linux-x64-gnu",
		"sha512-XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw=="),
	"linux/arm64":  chdb("linux-arm64-gnu", ""),
	"darwin/arm64": chdb("darwin-arm64", ""),
}

// falkorDBBuilds lists the makers' builds, in the order to try them. Each holds the module and Redis 8.2.3.
// The npm package needs no Python, but its Redis needs glibc 2.38.
var falkorDBBuilds = map[string][]pin{
	"linux/amd64": {
		{
			title: "FalkorDB 4.16 (22 MB)", name: "@falkordblite/linux-x64", version: "8.2.3-falkordb.4.16.3",
			checksum: "sha512-0X4Olb3lBnMkxvGsRiTTT4q/SNTkDPaNPBGWNm8qSBoWkbY6VxgCs9jHRkkZWB11hIzjLRJbcoVSjjGuroXp6w==",
			files:    []string{"falkordb.so", "redis-server"},
		},
		falkorDBWheel("manylinux_2_17_x86_64", "falkordb.so",
			"sha512-XbzER28LEesyyBta6TDnbEolZ/h6vFGdz5nTMjlwP+BJUqMVmkvdTfnldhWmgJidtPDcTM90GWABCmWitPHMxQ=="),
	},
	"linux/arm64": {
		falkorDBWheel("manylinux_2_17_aarch64", "falkordb.so",
			"sha512-HyqlWUiW6+1Z+JlLevBxfjzXLis6lLSRuRMGggd+PMFfwkgQxSEgffw2MVEvw+Nn8gALYBDc7toqRc/HqyuXUg=="),
	},
	"darwin/arm64": {
		falkorDBWheel("macosx_11_0_arm64", "falkordb.dylib",
			"sha512-2yVV1g28fCunMDt3h9tA2xJxLkezJ/zXqRp+15Vi9hu0S5vY1e02jpvIOtrnt4b2AoFX0qrse0jrp7StHUscsw=="),
	},
}

// ClickHouse returns the path of libchdb, the whole engine as a library.
func (c Cache) ClickHouse(ctx context.Context) (string, error) {
	build, ok := clickHouseBuilds[platform]
	if !ok {
		return "", unsupported("ClickHouse")
	}
	dir, err := c.fetch(ctx, build)
	return filepath.Join(dir, build.files[0]), err
}

// FalkorDB is a Redis server and the module that it loads.
type FalkorDB struct{ Server, Module string }

// FalkorDB returns the first build whose server runs on this machine.
func (c Cache) FalkorDB(ctx context.Context) (FalkorDB, error) {
	failure := unsupported("FalkorDB")
	for _, build := range falkorDBBuilds[platform] {
		dir, err := c.fetch(ctx, build)
		if err != nil {
			return FalkorDB{}, err
		}
		engine := FalkorDB{Module: filepath.Join(dir, build.files[0]), Server: filepath.Join(dir, build.files[1])}
		if err = run(ctx, dir, engine.Server, "--version"); err == nil || ctx.Err() != nil {
			return engine, err
		}
		failure = fmt.Errorf("FalkorDB's server does not run on this system: %w", err)
	}
	return FalkorDB{}, failure
}

func unsupported(engine string) error {
	return fmt.Errorf("the local stack has no %s for %s: run one yourself and give its address", engine, platform)
}
