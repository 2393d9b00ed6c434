package localstack

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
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
