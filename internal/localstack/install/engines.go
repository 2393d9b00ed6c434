package install

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
)

const platform = runtime.GOOS + "/" + runtime.GOARCH

type build struct{ name, integrity string }

var clickHouseBuilds = map[string]build{
	"linux/amd64": {"@chdb/lib-linux-x64-gnu", "sha512-XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw=="},
}

var falkorDBBuilds = map[string]build{
	"linux/amd64": {"@falkordblite/linux-x64", "sha512-0X4Olb3lBnMkxvGsRiTTT4q/SNTkDPaNPBGWNm8qSBoWkbY6VxgCs9jHRkkZWB11hIzjLRJbcoVSjjGuroXp6w=="},
}

// ClickHouse returns the path of libchdb, the whole engine as a library.
func (c Cache) ClickHouse(ctx context.Context) (string, error) {
	b, ok := clickHouseBuilds[platform]
	if !ok {
		return "", unsupported("ClickHouse")
	}
	dir, err := c.npm(ctx, npmPackage{"ClickHouse 26.7 (180 MB)", b.name, "26.7.3-stable.1", b.integrity, []string{"libchdb.so"}})
	return filepath.Join(dir, "libchdb.so"), err
}

// FalkorDB is a Redis server and the module that it loads.
type FalkorDB struct{ Server, Module string }

// FalkorDB returns the makers' module, and a Redis server that can load it on this machine.
func (c Cache) FalkorDB(ctx context.Context) (FalkorDB, error) {
	b, ok := falkorDBBuilds[platform]
	if !ok {
		return FalkorDB{}, unsupported("FalkorDB")
	}
	dir, err := c.npm(ctx, npmPackage{"FalkorDB 4.16 (22 MB)", b.name, "8.2.3-falkordb.4.16.3", b.integrity, []string{"falkordb.so", "redis-server"}})
	if err != nil {
		return FalkorDB{}, err
	}
	server := filepath.Join(dir, "redis-server")
	if _, err := run(ctx, dir, server, "--version"); err != nil {
		env, err := c.ensure(ctx, "redis-8.6.2", "env/bin/redis-server", "Redis 8.6", func(dir string) error {
			_, err := run(ctx, dir, "micromamba", "create", "-q", "-y", "--always-copy", "-p", filepath.Join(dir, "env"), "-c", "conda-forge", "redis-server=8.6.2", "libgomp")
			return err
		})
		if err != nil {
			return FalkorDB{}, err
		}
		server = filepath.Join(env, "env/bin/redis-server")
	}
	return FalkorDB{Server: server, Module: filepath.Join(dir, "falkordb.so")}, nil
}

func unsupported(engine string) error {
	return fmt.Errorf("the local stack has no %s for %s: run one yourself and give its address", engine, platform)
}
