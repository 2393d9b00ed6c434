package auth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/store"
)

const (
	// trustFor is how long a sign-out takes to reach other processes.
	trustFor = 2 * time.Second
	// maxLookups keeps made-up cookies from taking the store's connections.
	maxLookups    = 2
	lookupTimeout = 10 * time.Second

	visitColumns = "key_hash, subject, name, groups, expires, ended"
)

var errEnded = fmt.Errorf("%w: the sign-in has ended", workspace.ErrUnauthenticated)

// visit is a browser's time from signing in: with a key, or else as a user of the provider.
type visit struct {
	keyHash       string
	subject, name string
	groups        []string
	expires       time.Time
	ended         uint8

	read time.Time
}

type visits struct {
	store   *store.Store
	recent  *lru.Cache[string, visit]
	lookups *semaphore.Weighted
}

func newVisits(s *store.Store) *visits {
	recent, _ := lru.New[string, visit](4096) // the size is valid
	return &visits{store: s, recent: recent, lookups: semaphore.NewWeighted(maxLookups)}
}

func (vs *visits) begin(ctx context.Context, v visit) (token string, err error) {
	token = rand.Text()
	return token, vs.write(ctx, hashKey(token), v)
}

func (vs *visits) end(ctx context.Context, token string) error {
	v, err := vs.find(ctx, token)
	if errors.Is(err, errEnded) {
		return nil
	} else if err != nil {
		return err
	}
	v.ended = 1
	return vs.write(ctx, hashKey(token), v)
}

func (vs *visits) write(ctx context.Context, hash string, v visit) error {
	err := vs.store.InsertRows(ctx, "sign_ins (hash, "+visitColumns+")", []any{
		hash, v.keyHash, v.subject, v.name, v.groups, v.expires, v.ended,
	})
	if err == nil {
		v.read = time.Now()
		vs.recent.Add(hash, v)
	}
	return err
}

func (vs *visits) find(ctx context.Context, token string) (v visit, err error) {
	hash := hashKey(token)
	v, _ = vs.recent.Get(hash)
	if time.Since(v.read) > trustFor {
		v, err = vs.read(ctx, hash)
		if err != nil {
			return visit{}, fmt.Errorf("look up a sign-in: %w", err)
		}
	}
	if v.ended != 0 || time.Now().After(v.expires) {
		return visit{}, errEnded
	}
	return v, nil
}

// read gives the zero visit, which has expired, for an unknown hash.
func (vs *visits) read(ctx context.Context, hash string) (v visit, err error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if err := vs.lookups.Acquire(ctx, 1); err != nil {
		return v, err
	}
	defer vs.lookups.Release(1)
	v.read = time.Now()
	err = vs.store.Each(ctx, "SELECT "+visitColumns+" FROM sign_ins FINAL WHERE hash = ?", []any{hash},
		func(rows driver.Rows) error {
			return rows.Scan(&v.keyHash, &v.subject, &v.name, &v.groups, &v.expires, &v.ended)
		})
	if err == nil && !v.expires.IsZero() {
		vs.recent.Add(hash, v)
	}
	return v, err
}
