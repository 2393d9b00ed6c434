package localstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/synapsee/synapsee/internal/base/files"
)

// lockPatience covers the moment that the engines of a killed stack take to die.
const lockPatience = 2 * time.Second

// claimDataDir creates the data folder, makes it private and locks it for as long as the returned file is open.
func claimDataDir(ctx context.Context, dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	if info.Mode()&os.ModeSticky != 0 { // such as /tmp, which root must not close to everyone else
		return nil, fmt.Errorf("the data folder %s is shared with other users: name a folder inside it", dir)
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data folder private: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock, err := files.Lock(ctx, filepath.Join(dir, "lock"))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another stack is using the data folder %s: stop it, or choose another folder", dir)
	}
	return lock, err
}

// engineDir creates an engine's folder in the data folder and writes its settings there.
func (s *Stack) engineDir(name string, files map[string]string) (string, error) {
	dir := filepath.Join(s.cfg.DataDir, name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	for file, text := range files {
		path := filepath.Join(dir, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return "", err
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			return "", err
		}
	}
	return dir, nil
}
