package auth

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/base/page"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/client/apiclient"
)

// KeyManager is a command's way to the keys.
type KeyManager interface {
	Create(context.Context, apitypes.KeySpec) (apitypes.NewKey, error)
	List(context.Context) ([]apitypes.Key, error)
	Revoke(ctx context.Context, id string) (apitypes.Key, error)
}

// DirectKeys needs no key: whoever can reach the store is the operator. Without a workspace in By, it sees all of them.
type DirectKeys struct {
	Table KeyTable
	By    access.Caller
	// Watched says that services may be running.
	// A change that shuts someone out then returns once they have had time to see it.
	Watched bool
}

func (d DirectKeys) Create(ctx context.Context, spec apitypes.KeySpec) (apitypes.NewKey, error) {
	earlier, err := d.Table.read(ctx, "LIMIT 1")
	if err != nil {
		return apitypes.NewKey{}, err
	}
	d.By.Workspace = cmp.Or(d.By.Workspace, workspace.Default)
	key, err := d.Table.Create(ctx, d.By, spec)
	if err == nil && len(earlier) == 0 {
		d.settle()
	}
	return key, err
}

func (d DirectKeys) List(ctx context.Context) ([]apitypes.Key, error) {
	return d.Table.List(ctx, d.By.Workspace)
}

func (d DirectKeys) Revoke(ctx context.Context, id string) (apitypes.Key, error) {
	key, err := d.Table.Revoke(ctx, d.By, id)
	if err == nil {
		d.settle()
	}
	return key, err
}

func (d DirectKeys) settle() {
	if d.Watched {
		time.Sleep(refreshEvery + minPause)
	}
}

// RemoteKeys goes through the API, and sees one workspace.
type RemoteKeys struct{ Client apiclient.Options }

const keysRoute = "/api/v1/keys"

func (r RemoteKeys) Create(ctx context.Context, spec apitypes.KeySpec) (key apitypes.NewKey, err error) {
	err = r.Client.Do(ctx, http.MethodPost, keysRoute, spec, &key)
	return key, err
}

func (r RemoteKeys) List(ctx context.Context) (all []apitypes.Key, err error) {
	for cursor := ""; ; {
		var list page.List[apitypes.Key]
		path := keysRoute + "?limit=1000&cursor=" + url.QueryEscape(cursor)
		if err := r.Client.Do(ctx, http.MethodGet, path, nil, &list); err != nil {
			return nil, err
		}
		all, cursor = append(all, list.Items...), list.NextCursor
		if cursor == "" {
			return all, nil
		}
	}
}

func (r RemoteKeys) Revoke(ctx context.Context, id string) (key apitypes.Key, err error) {
	err = r.Client.Do(ctx, http.MethodDelete, keysRoute+"/"+url.PathEscape(id), nil, &key)
	return key, err
}
