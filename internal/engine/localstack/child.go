package localstack

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/synapsee/synapsee/internal/engine/writeguard"
)

// clickHouseChild is the name (argv[0]) under which this program is run again to be ClickHouse.
// The arguments are the path of libchdb and then ClickHouse's own.
const clickHouseChild = "synapsee-clickhouse"

func isChild() bool { return len(os.Args) > 1 && os.Args[0] == clickHouseChild }

func init() {
	if isChild() {
		runtime.LockOSThread() // ClickHouse needs the main thread's large stack
	}
}

// RunChild must be the first call in main and in TestMain. If this process was started to be an engine,
// it runs the engine and never returns. Otherwise it does nothing.
func RunChild() {
	if !isChild() {
		return
	}
	if err := runClickHouse(os.Args[1], append([]string{"clickhouse"}, os.Args[2:]...)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// runClickHouse runs the engine's command line, which is libchdb's only entry point that can listen on a port.
func runClickHouse(library string, args []string) error {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_GLOBAL)
	if err != nil {
		return err
	}
	if err := writeguard.Install(library, handle, "chdb_query_cmdline"); err != nil {
		return err
	}
	if err := leaveFolder(args); err != nil {
		return err
	}
	var (
		run         func(argc int32, argv **byte) unsafe.Pointer
		resultError func(result unsafe.Pointer) string
	)
	purego.RegisterLibFunc(&run, handle, "chdb_query_cmdline")
	purego.RegisterLibFunc(&resultError, handle, "chdb_result_error")

	var pinned runtime.Pinner
	defer pinned.Unpin()
	argv := make([]*byte, len(args)+1)
	for i, arg := range args {
		argv[i] = &append([]byte(arg), 0)[0]
		pinned.Pin(argv[i])
	}
	if message := resultError(run(int32(len(args)), &argv[0])); message != "" {
		return errors.New(message)
	}
	return nil
}

// ownExecutable returns a path that runs this program. On Linux it stays valid when a rebuild replaces the file.
func ownExecutable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}
