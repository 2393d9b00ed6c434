package auth

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/engine/store"
)

// KeyTable is the keys in ClickHouse. Every change goes to the audit log first.
type KeyTable struct{ Store *store.Store }

const keyColumns = "hash, workspace, role, name, created, creator, revoked"

// Create makes a key for the caller's workspace.
func (t KeyTable) Create(ctx context.Context, by access.Caller, spec apitypes.KeySpec) (apitypes.NewKey, error) {
	secret := keyPrefix + rand.Text() + rand.Text()[:14] // 200 bits
	key, err := t.add(ctx, by, spec, secret)
	return apitypes.NewKey{Key: key, Secret: secret}, err
}

func (t KeyTable) add(
	ctx context.Context, by access.Caller, spec apitypes.KeySpec, secret string,
) (apitypes.Key, error) {
	if err := workspace.Validate(by.Workspace); err != nil {
		return apitypes.Key{}, err
	}
	if err := validateSpec(spec); err != nil {
		return apitypes.Key{}, err
	}
	key := apitypes.Key{
		ID: KeyID(secret), Hash: hashKey(secret), Workspace: by.Workspace, KeySpec: spec, Created: now(),
		Creator: by.Name,
	}
	return key, t.change(ctx, by, "key.create", key)
}

// Revoke ends a key of the caller's workspace, or of any if the caller has none. To do so again changes nothing.
func (t KeyTable) Revoke(ctx context.Context, by access.Caller, id string) (apitypes.Key, error) {
	all, err := t.List(ctx, by.Workspace)
	if err != nil {
		return apitypes.Key{}, err
	}
	at := slices.IndexFunc(all, func(k apitypes.Key) bool { return k.ID == id })
	if at < 0 {
		return apitypes.Key{}, ErrNoKey // without the id, which may be a key pasted by mistake
	}
	key := all[at]
	if !key.Revoked.IsZero() {
		return key, nil
	}
	key.Revoked, key.LastAdmin, by.Workspace = now(), false, key.Workspace
	return key, t.change(ctx, by, "key.revoke", key)
}

// List gives the keys of a workspace, or of all if it is "", newest first and with those that were revoked.
func (t KeyTable) List(ctx context.Context, workspace string) ([]apitypes.Key, error) {
	all, err := t.read(ctx, "WHERE workspace != '' AND ? IN ('', workspace) ORDER BY created DESC, hash", workspace)
	admins := map[string][]*apitypes.Key{}
	for i, key := range all {
		if key.Role == access.Admin && key.Revoked.IsZero() {
			admins[key.Workspace] = append(admins[key.Workspace], &all[i])
		}
	}
	for _, keys := range admins {
		keys[0].LastAdmin = len(keys) == 1
	}
	return all, err
}

// Enforce puts keys in force for good without making one, for services that share the store to see.
func (t KeyTable) Enforce(ctx context.Context) error {
	return t.insert(ctx, apitypes.Key{Hash: strings.Repeat("-", keyIDLength), Created: now(), Revoked: now()})
}

func (t KeyTable) change(ctx context.Context, by access.Caller, action string, key apitypes.Key) error {
	act := apitypes.Act{Action: action, Target: key.ID, Detail: fmt.Sprintf("%s (%s)", key.Name, key.Role)}
	if err := AuditLog(t).Record(ctx, by, act); err != nil {
		return err
	}
	return t.insert(ctx, key)
}

func (t KeyTable) insert(ctx context.Context, k apitypes.Key) error {
	revoked := uint64(max(0, k.Revoked.UnixMilli()))
	return t.Store.InsertRows(ctx, "api_keys ("+keyColumns+")", []any{
		k.Hash, k.Workspace, string(k.Role), k.Name, k.Created, k.Creator, revoked,
	})
}

func (t KeyTable) read(ctx context.Context, clauses string, args ...any) (all []apitypes.Key, err error) {
	err = t.Store.Each(ctx, "SELECT "+keyColumns+" FROM api_keys FINAL "+clauses, args, func(rows driver.Rows) error {
		var k apitypes.Key
		var revoked uint64
		err := rows.Scan(&k.Hash, &k.Workspace, (*string)(&k.Role), &k.Name, &k.Created, &k.Creator, &revoked)
		if err != nil {
			return err
		}
		k.ID = k.Hash[:keyIDLength]
		if revoked > 0 {
			k.Revoked = time.UnixMilli(int64(revoked)).UTC()
		}
		all = append(all, k)
		return nil
	})
	return all, err
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
