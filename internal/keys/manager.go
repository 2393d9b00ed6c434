package keys

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/synapsee/synapsee/internal/access"
	"github.com/synapsee/synapsee/internal/client"
	"github.com/synapsee/synapsee/internal/page"
	"github.com/synapsee/synapsee/internal/workspace"
)

// Manager is a command's way to the keys.
type Manager interface {
	Create(context.Context, KeySpec) (NewKey, error)
	List(context.Context) ([]Key, error)
	Revoke(ctx context.Context, id string) (Key, error)
}

// Direct needs no key: whoever can reach the store is the operator. Without a workspace in By, it sees all of them.
type Direct struct {
	Table Table
	By    access.Caller
	// Watched says that services may be running. A change that shuts someone out then returns once they have had time to see it.
	Watched bool
}

func (d Direct) Create(ctx context.Context, spec KeySpec) (NewKey, error) {
	earlier, err := d.Table.read(ctx, "LIMIT 1")
	if err != nil {
		return NewKey{}, err
	}
	d.By.Workspace = cmp.Or(d.By.Workspace, workspace.Default)
	key, err := d.Table.Create(ctx, d.By, spec)
	if err == nil && len(earlier) == 0 {
		d.settle()
	}
	return key, err
}

func (d Direct) List(ctx context.Context) ([]Key, error) { return d.Table.List(ctx, d.By.Workspace) }

func (d Direct) Revoke(ctx context.Context, id string) (Key, error) {
	key, err := d.Table.Revoke(ctx, d.By, id)
	if err == nil {
		d.settle()
	}
	return key, err
}

func (d Direct) settle() {
	if d.Watched {
		time.Sleep(RefreshEvery + minPause)
	}
}

// Remote goes through the API, and sees one workspace.
type Remote struct{ Client client.Options }

const route = "/api/v1/keys"

func (r Remote) Create(ctx context.Context, spec KeySpec) (key NewKey, err error) {
	err = r.Client.Do(ctx, http.MethodPost, route, spec, &key)
	return key, err
}

func (r Remote) List(ctx context.Context) (all []Key, err error) {
	for cursor := ""; ; {
		var list page.List[Key]
		if err := r.Client.Do(ctx, http.MethodGet, route+"?limit=1000&cursor="+url.QueryEscape(cursor), nil, &list); err != nil {
			return nil, err
		}
		if all, cursor = append(all, list.Items...), list.NextCursor; cursor == "" {
			return all, nil
		}
	}
}

func (r Remote) Revoke(ctx context.Context, id string) (key Key, err error) {
	err = r.Client.Do(ctx, http.MethodDelete, route+"/"+url.PathEscape(id), nil, &key)
	return key, err
}
