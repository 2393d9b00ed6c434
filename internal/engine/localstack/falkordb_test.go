package localstack

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

func TestAMissingLibraryIsNamed(t *testing.T) {
	err := explainFailure(errors.New("Module falkordb.so failed to load: libgomp.so.1: cannot open shared object file"))
	if !strings.Contains(err.Error(), "install libgomp1") {
		t.Error(err)
	}
}

func TestTheCachePathMayHoldOddCharacters(t *testing.T) {
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	cache, link := filepath.Join(cache, "synapsee"), filepath.Join(t.TempDir(), `my "cache" it's é\`)
	if err := errors.Join(os.MkdirAll(cache, 0o700), os.Symlink(cache, link)); err != nil {
		t.Fatal(err)
	}
	s, err := Start(t.Context(), Config{DataDir: t.TempDir(), CacheDir: link, FalkorDB: true})
	if err != nil {
		t.Fatal(err)
	}
	if err := s.Close(); err != nil {
		t.Error(err)
	}
}

func TestFalkorDBIsPastItsCrashingRaces(t *testing.T) {
	s, err := Start(t.Context(), Config{DataDir: t.TempDir(), FalkorDB: true})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	options, err := redis.ParseURL(s.FalkorDBURL)
	if err != nil {
		t.Fatal(err)
	}
	client := redis.NewClient(options)
	defer client.Close()
	modules := client.Info(t.Context(), "modules").Val()
	_, rest, _ := strings.Cut(modules, "name=graph,ver=")
	version, _, _ := strings.Cut(rest, ",")
	if number, _ := strconv.Atoi(version); number < 41800 {
		t.Errorf("want FalkorDB 4.18 or later, got:\n%s", modules)
	}
}
