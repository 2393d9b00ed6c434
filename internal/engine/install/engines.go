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

var clickHouseBuilds = map[string]pin{
	"linux/amd64": chdb("linux-x64-gnu",
		"sha512-XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw=="),
	"linux/arm64":  chdb("linux-arm64-gnu", ""),
	"darwin/arm64": chdb("darwin-arm64", ""),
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

func unsupported(engine string) error {
	return fmt.Errorf("the local stack has no %s for %s: run one yourself and give its address", engine, platform)
}
