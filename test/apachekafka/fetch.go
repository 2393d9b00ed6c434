package apachekafka

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/synapsee/synapsee/internal/engine/install"
)

// Version is the release of Apache Kafka that runs.
const Version = "4.1.1"

//go:embed pom.xml
var pom []byte

// ClassPath fetches the broker's jars into the user's cache, unless they are there.
func ClassPath(ctx context.Context) (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache := install.Cache{Dir: filepath.Join(base, "synapsee"), Progress: os.Stderr}
	dir, err := cache.Ensure(ctx, "apache-kafka-"+Version, []string{"kafka_2.13-" + Version + ".jar"}, "Apache Kafka", func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "pom.xml"), pom, 0o600); err != nil {
			return err
		}
		mvn := exec.CommandContext(ctx, "mvn", "--batch-mode", "--quiet", "-Dkafka.version="+Version, "-DoutputDirectory="+dir,
			"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies")
		mvn.Dir = dir
		if output, err := mvn.CombinedOutput(); err != nil {
			return fmt.Errorf("it needs Maven and Java 17 or later: %w\n%s", err, output)
		}
		return nil
	})
	return filepath.Join(dir, "*"), err
}
