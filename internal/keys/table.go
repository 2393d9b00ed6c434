package keys

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/access"
	"github.com/synapsee/synapsee/internal/audit"
	"github.com/synapsee/synapsee/internal/store"
	"github.com/synapsee/synapsee/internal/workspace"
)

// Table is the keys in ClickHouse. Every change goes to the audit log first.
type Table struct{ Store *store.Store }

const columns = "hash, workspace, role, name, created, creator, revoked"

// Create makes a key for the caller's workspace.
func (t Table) Create(ctx context.Context, by access.Caller, spec KeySpec) (NewKey, error) {
	secret := prefix + rand.Text() + rand.Text()[:14] // 200 bits
	key, err := t.add(ctx, by, spec, secret)
	return NewKey{key, secret}, err
}

func (t Table) add(ctx context.Context, by access.Caller, spec KeySpec, secret string) (Key, error) {
	if err := workspace.Validate(by.Workspace); err != nil {
		return Key{}, err
	}
	if err := spec.validate(); err != nil {
		return Key{}, err
	}
	key := Key{ID: ID(secret), Hash: Hash(secret), Workspace: by.Workspace, KeySpec: spec, Created: now(), Creator: by.Name}
	return key, t.change(ctx, by, "key.create", key)
}

// Revoke ends a key of the caller's workspace, or of any if the caller has none. To do so again changes nothing.
func (t Table) Revoke(ctx context.Context, by access.Caller, id string) (Key, error) {
	all, err := t.List(ctx, by.Workspace)
	if err != nil {
		return Key{}, err
	}
	at := slices.IndexFunc(all, func(k Key) bool { return k.ID == id })
	if at < 0 {
		return Key{}, ErrNotFound // without the id, which may be a key pasted by mistake
	}
	key := all[at]
	if !key.Revoked.IsZero() {
		return key, nil
	}
	key.Revoked, by.Workspace = now(), key.Workspace
	return key, t.change(ctx, by, "key.revoke", key)
}

// List gives the keys of a workspace, or of all if it is "", newest first and with those that were revoked.
func (t Table) List(ctx context.Context, workspace string) ([]Key, error) {
	return t.read(ctx, "WHERE workspace != '' AND ? IN ('', workspace) ORDER BY created DESC, hash", workspace)
}

// Enforce puts keys in force for good without making one, for services that share the store to see.
func (t Table) Enforce(ctx context.Context) error {
	return t.insert(ctx, Key{Hash: strings.Repeat("-", IDLength), Created: now(), Revoked: now()})
}

func (t Table) change(ctx context.Context, by access.Caller, action string, key Key) error {
	act := audit.Act{Action: action, Target: key.ID, Detail: fmt.Sprintf("%s (%s)", key.Name, key.Role)}
	if err := (audit.Log{Store: t.Store}).Record(ctx, by, act); err != nil {
		return err
	}
	return t.insert(ctx, key)
}

func (t Table) insert(ctx context.Context, k Key) error {
	revoked := uint64(max(0, k.Revoked.UnixMilli()))
	return t.Store.InsertRows(ctx, "api_keys ("+columns+")", []any{k.Hash, k.Workspace, string(k.Role), k.Name, k.Created, k.Creator, revoked})
}

func (t Table) read(ctx context.Context, clauses string, args ...any) (all []Key, err error) {
	err = t.Store.Each(ctx, "SELECT "+columns+" FROM api_keys FINAL "+clauses, args, func(rows driver.Rows) error {
		var k Key
		var revoked uint64
		if err := rows.Scan(&k.Hash, &k.Workspace, (*string)(&k.Role), &k.Name, &k.Created, &k.Creator, &revoked); err != nil {
			return err
		}
		if k.ID = k.Hash[:IDLength]; revoked > 0 {
			k.Revoked = time.UnixMilli(int64(revoked)).UTC()
		}
		all = append(all, k)
		return nil
	})
	return all, err
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
