package graph

import (
	"context"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/synapsee/synapsee/internal/base/ops"
)

const (
	// childSandboxes is how many queries a process runs at once on sandboxes of its own.
	childSandboxes = 2
	// sandboxIdle is how long a copy, and a child that holds one, is kept without a query.
	sandboxIdle = time.Minute
)

// sandboxPool shares sandboxes out. A workspace has one at a time, so its queries cannot crowd out the others'.
type sandboxPool struct {
	free       turns
	workspaces turnsByName

	mu     sync.Mutex
	all    []*sandbox
	closed bool
}

func newSandboxPool(cfg Config) (*sandboxPool, error) {
	p := new(sandboxPool)
	for _, url := range cfg.SandboxURLs {
		options, err := clientOptions("--falkordb-sandbox-url", url)
		if err == nil && options.TLSConfig != nil {
			err = ops.TrustOnly(options.TLSConfig, "--falkordb-tls-ca", cfg.CAFile)
		}
		if err != nil {
			return nil, err
		}
		p.all = append(p.all, &sandbox{conn: redis.NewClient(options)})
	}
	if len(p.all) == 0 && cfg.Launch != nil {
		for range childSandboxes {
			p.all = append(p.all, &sandbox{launch: cfg.Launch})
		}
	}
	p.free = make(turns, len(p.all))
	return p, nil
}

// take prefers the sandbox that has the workspace's copy, and then the first, so the others run only when needed.
func (p *sandboxPool) take(ctx context.Context, workspace string) (box *sandbox, release func(), err error) {
	if len(p.all) == 0 {
		return nil, nil, ErrNoSandbox
	}
	releaseWorkspace, err := p.workspaces.take(ctx, workspace)
	if err != nil {
		return nil, nil, err
	}
	releaseSlot, err := p.free.take(ctx)
	if err != nil {
		releaseWorkspace()
		return nil, nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.all {
		if !s.taken && (box == nil || s.workspace == workspace) {
			box = s
		}
	}
	box.taken, box.workspace = true, workspace
	return box, func() {
		p.putBack(box)
		releaseSlot()
		releaseWorkspace()
	}, nil
}

func (p *sandboxPool) putBack(box *sandbox) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	box.taken, box.used = false, now
	if p.closed {
		box.stopChild()
		return
	}
	time.AfterFunc(sandboxIdle, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if !box.taken && box.used.Equal(now) {
			box.stopChild()
		}
	})
}

// close leaves a child that is in use to putBack.
func (p *sandboxPool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, box := range p.all {
		if box.launch == nil {
			box.conn.Close()
		} else if !box.taken {
			box.stopChild()
		}
	}
}
