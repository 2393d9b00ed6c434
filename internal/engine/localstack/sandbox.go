package localstack

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"sync"
	"time"

	"github.com/synapsee/synapsee/internal/engine/install"
	"github.com/synapsee/synapsee/internal/engine/supervise"
)

// sandboxConfig has verbs for the port, the password and the module. A query may crash this server, and a report of
// that would only keep it from ending.
const sandboxConfig = `bind 127.0.0.1
port %s
requirepass %s
loadmodule %s THREAD_COUNT 1 OMP_THREAD_COUNT 1 CMD_INFO no
save ""
crash-log-enabled no
`

// fetchTimeout bounds a download that no caller may be waiting for any more.
const fetchTimeout = 5 * time.Minute

// Sandboxes starts FalkorDB servers that have no files and are not restarted. Its zero value is ready for use.
type Sandboxes struct {
	mu     sync.Mutex
	engine install.FalkorDB
}

// Launch returns once a new server answers. It ends at kill, or with this process.
func (s *Sandboxes) Launch(ctx context.Context) (url string, kill func(), err error) {
	engine, err := s.find(ctx)
	if err != nil {
		return "", nil, err
	}
	addr, password, err := addrAndPassword("")
	if err != nil {
		return "", nil, err
	}
	kill, err = supervise.StartOnce(ctx, supervise.Spec{
		Name: "FalkorDB", Dir: filepath.Dir(engine.Server), Path: engine.Server, Args: []string{"redis-server", "-"},
		Input: fmt.Sprintf(sandboxConfig, portOf(addr), redisQuote(password), redisQuote(engine.Module)),
		Ready: func(ctx context.Context) error { return pingRedis(ctx, addr, password) },
	})
	return redisURL(addr, password), kill, explainFailure(err)
}

func (s *Sandboxes) find(ctx context.Context) (install.FalkorDB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.engine != (install.FalkorDB{}) {
		return s.engine, nil
	}
	dir, err := defaultCacheDir()
	if err != nil {
		return install.FalkorDB{}, err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fetchTimeout)
	defer cancel()
	engine, err := install.Cache{Dir: dir, Progress: io.Discard}.FalkorDB(ctx)
	if err == nil {
		s.engine = engine
	}
	return engine, err
}
