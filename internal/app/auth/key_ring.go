package auth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/workspace"
)

const (
	// refreshEvery is how long a change takes to reach other processes.
	refreshEvery = time.Second
	// minPause bounds how often unknown keys can make a process read the store, however many come.
	minPause    = 200 * time.Millisecond
	readTimeout = 3 * time.Second
)

var (
	errNoKey      = fmt.Errorf("%w: send it as Authorization: Bearer KEY", workspace.ErrUnauthenticated)
	errUnknown    = fmt.Errorf("%w: this one is unknown", workspace.ErrUnauthenticated)
	errRevoked    = fmt.Errorf("%w: this one was revoked", workspace.ErrUnauthenticated)
	errCannotTell = errors.New("the key is not among those last read, and ClickHouse does not answer")
)

// KeyRing is a process's copy of every key. A request costs it a hash and a map look-up, and no query.
// While ClickHouse is away it keeps to what it last read.
type KeyRing struct {
	table KeyTable
	log   *slog.Logger

	current atomic.Pointer[keySnapshot]
	reading sync.Mutex
	// next is closed once a read that has yet to begin is over. hurry asks for that read.
	next  atomic.Pointer[chan struct{}]
	hurry chan struct{}
}

type keySnapshot struct {
	byHash map[string]apitypes.Key
	stale  bool // the latest read failed
}

// NewKeyRing reads the keys. Run keeps them current.
func NewKeyRing(ctx context.Context, table KeyTable, log *slog.Logger) (*KeyRing, error) {
	r := &KeyRing{table: table, log: log, hurry: make(chan struct{}, 1)}
	r.current.Store(&keySnapshot{})
	r.next.Store(new(make(chan struct{})))
	return r, r.Refresh(ctx)
}

// Run rereads the keys until ctx ends.
func (r *KeyRing) Run(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-r.hurry:
		case <-time.After(refreshEvery - minPause):
		}
		wasStale := r.current.Load().stale
		if err := r.Refresh(ctx); err != nil && !wasStale && ctx.Err() == nil {
			r.log.Warn("cannot read the keys; those last read stay valid", "error", err)
		} else if err == nil && wasStale {
			r.log.Info("the keys can be read again")
		}
		time.Sleep(minPause)
	}
}

// Refresh reads the keys now.
func (r *KeyRing) Refresh(ctx context.Context) error {
	r.reading.Lock()
	defer r.reading.Unlock()
	defer close(*r.next.Swap(new(make(chan struct{}))))
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	last := r.current.Load().byHash
	all, err := r.table.read(ctx, "")
	if err != nil {
		r.current.Store(&keySnapshot{byHash: last, stale: true})
		return fmt.Errorf("read the keys: %w", err)
	}
	byHash := make(map[string]apitypes.Key, len(all))
	for _, key := range all {
		byHash[key.Hash] = key
	}
	// A replica that lags, or a store that was emptied, must neither bring a key back nor open the service.
	for hash, key := range last {
		if _, stored := byHash[hash]; !stored || !key.Revoked.IsZero() {
			byHash[hash] = key
		}
	}
	r.current.Store(&keySnapshot{byHash: byHash})
	return nil
}

// InForce reports whether callers need a key. Once true it stays so.
func (r *KeyRing) InForce() bool { return len(r.current.Load().byHash) > 0 }

// Find gives the key that has a hash, unless it was revoked. For one that it does not know it waits for the
// next read, so that a key works everywhere from the moment it is made.
func (r *KeyRing) Find(ctx context.Context, hash string) (apitypes.Key, error) {
	known := r.current.Load()
	key, found := known.byHash[hash]
	if !found && !known.stale {
		if err := r.awaitRead(ctx); err != nil {
			return apitypes.Key{}, err
		}
		known = r.current.Load()
		key, found = known.byHash[hash]
	}
	switch {
	case !found && known.stale:
		return apitypes.Key{}, errCannotTell // senders retry after this, where a refusal would lose their data
	case !found:
		return apitypes.Key{}, errUnknown
	case !key.Revoked.IsZero():
		return apitypes.Key{}, errRevoked
	}
	return key, nil
}

func (r *KeyRing) awaitRead(ctx context.Context) error {
	done := *r.next.Load()
	select {
	case r.hurry <- struct{}{}:
	default:
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(readTimeout): // Run has ended, or the store hangs
		return errCannotTell
	}
}

// Check gives the key in an Authorization header, or nil while keys are not in force.
func (r *KeyRing) Check(ctx context.Context, authorization string) (*apitypes.Key, error) {
	secret := secretIn(authorization)
	hash := hashKey(secret)
	// What does not look like one of ours is not worth a read.
	// Without keys, it is a header meant for some other backend.
	if _, found := r.current.Load().byHash[hash]; !found && !strings.HasPrefix(secret, keyPrefix) {
		switch {
		case !r.InForce():
			return nil, nil
		case secret == "":
			return nil, errNoKey
		}
		return nil, errUnknown
	}
	key, err := r.Find(ctx, hash)
	if err != nil {
		return nil, err
	}
	return &key, nil
}

// Sender is the gateway's Authorizer.
func (r *KeyRing) Sender(ctx context.Context, authorization, workspaceHeader string) (string, error) {
	key, err := r.Check(ctx, authorization)
	if err != nil {
		return "", err
	}
	if key == nil {
		return workspace.FromHeader(workspaceHeader)
	}
	if err := key.Role.Require(access.Ingest); err != nil {
		return "", err
	}
	return key.Workspace, key.Agrees(workspaceHeader)
}
