package localstack

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	startingFolder = "starting"
	startedPipe    = "started"
	// awaitLeaving is the engine's first query. It returns once leaveFolder has done its work.
	awaitLeaving = "SELECT file('" + startedPipe + "') FORMAT Null; "
)

// leaveFolder keeps SQL from reading files. In the library build the function file(), and the schemas of formats,
// read any file for any user, whatever the grants. They first ask for the working directory, and so fail in a process
// that has none. The engine needs one to start, so it gets one that is removed before it listens.
// It adapts the engine's arguments to that.
func leaveFolder(args []string) error {
	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	for i, arg := range args {
		switch name, value, _ := strings.Cut(arg, "="); name {
		case "--config-file":
			args[i] = name + "=../" + value // it takes a full path for a URL, and misreads a %
		case "--query":
			args[i] = name + "=" + awaitLeaving + value
		}
	}
	if err := os.RemoveAll(startingFolder); err != nil {
		return err
	}
	if err := os.Mkdir(startingFolder, 0o700); err != nil {
		return err
	}
	if err := os.Chdir(startingFolder); err != nil {
		return err
	}
	if err := syscall.Mkfifo(startedPipe, 0o600); err != nil {
		return err
	}
	go func() {
		pipe, err := os.OpenFile(startedPipe, os.O_WRONLY, 0) // waits for the engine to open it
		if err == nil {
			err = errors.Join(os.RemoveAll(filepath.Join(folder, startingFolder)), pipe.Close())
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "leave the working directory:", err)
			os.Exit(1)
		}
	}()
	return nil
}
