package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/mattn/go-isatty"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/client/apiclient"
	"github.com/synapsee/synapsee/internal/client/cli"
	"github.com/synapsee/synapsee/internal/engine/localstack"
	"github.com/synapsee/synapsee/internal/engine/store"
)

type keysCommand struct {
	Create keysCreateCommand `cmd:"" help:"Make a key and print it, this once. The first puts keys in force for every workspace."`
	List   keysListCommand   `cmd:"" help:"List keys."`
	Revoke keysRevokeCommand `cmd:"" help:"Revoke a key."`

	Workspace string        `help:"The keys' workspace. Default: that of --key; else default for a new key, and all for the rest."`
	JSON      bool          `name:"json" help:"Print JSON."`
	Server    string        `group:"Through the API" placeholder:"URL" help:"Address of the Synapsee server. Default, with --key: http://127.0.0.1:8080."`
	Key       string        `group:"Through the API" help:"An admin key."`
	DataDir   string        `group:"Straight to the store" placeholder:"DIR" help:"The folder of synapsee up, running or not. Default: ~/.local/share/synapsee."`
	Store     store.Config  `group:"Straight to the store" embed:""`
	Wait      waitFlags     `group:"Straight to the store" embed:""`
	Log       ops.LogConfig `group:"Straight to the store" embed:""`
}

// with runs work on a server's keys if one is named, unless the command line itself names a store.
func (c *keysCommand) with(ctx context.Context, line *kong.Context, work func(auth.KeyManager) error) error {
	namesStore := slices.ContainsFunc(line.Path, func(p *kong.Path) bool {
		return p.Flag != nil && (p.Flag.Name == "data-dir" || p.Flag.Name == "clickhouse-url")
	})
	if (c.Server != "" || c.Key != "") && !namesStore {
		return work(auth.RemoteKeys{
			Client: apiclient.Options{Server: cmp.Or(c.Server, "http://127.0.0.1:8080"), Key: c.Key, Workspace: c.Workspace},
		})
	}
	by := access.Caller{Workspace: c.Workspace, Name: "synapsee keys"}
	by.Address, _ = os.Hostname() // only for the audit log
	if account, err := user.Current(); err == nil {
		by.Name += " (" + account.Username + ")"
	}
	direct := operatorFlags{Store: c.Store, Wait: c.Wait, Log: c.Log}
	watched := true
	if c.Store.URL == "" {
		direct.DataDir = c.DataDir
		if err := direct.findLocal(); errors.Is(err, errNoStack) {
			local, err := c.startStore(ctx, line.Selected().Name == "create")
			if err != nil {
				return err
			}
			defer local.Close()
			direct.DataDir, direct.Store.URL, watched = "", local.ClickHouseURL, false
		} else if err != nil {
			return err
		}
	}
	return direct.withEngines(ctx, engines{Store: &direct.Store}, func(p *process) error {
		return work(auth.DirectKeys{Table: auth.KeyTable{Store: p.store}, By: by, Watched: watched})
	})
}

// startStore starts the ClickHouse of a stack that is not running.
func (c *keysCommand) startStore(ctx context.Context, mayBeNew bool) (*localstack.Stack, error) {
	dir, err := dataDir(c.DataDir)
	if err != nil {
		return nil, err
	}
	if last, err := localstack.ReadManifest(dir); err == nil && last.ClickHouseURL == "" {
		return nil, fmt.Errorf("the stack on %s keeps its keys in an external ClickHouse: set --clickhouse-url", dir)
	}
	if _, err := os.Stat(dir); err != nil && !mayBeNew {
		return nil, fmt.Errorf("%w: name the stack's folder with --data-dir, or a server with --server and --key", err)
	}
	return localstack.Start(ctx, localstack.Config{
		DataDir: dir, ClickHouse: true, Unlisted: true, Progress: os.Stderr, Log: c.Log.Logger(os.Stderr),
	})
}

type keysCreateCommand struct {
	Role access.Role `required:"" enum:"ingest,usage,read,write,admin" env:"-" help:"ingest, usage, read, write or admin."`
	Name string      `env:"-" help:"Who or what uses the key. Default: the role."`
}

func (c *keysCreateCommand) Run(ctx context.Context, line *kong.Context, parent *keysCommand) error {
	return parent.with(ctx, line, func(m auth.KeyManager) error {
		key, err := m.Create(ctx, apitypes.KeySpec{Name: cmp.Or(c.Name, string(c.Role)), Role: c.Role})
		if err != nil {
			return err
		}
		if parent.JSON {
			return json.NewEncoder(os.Stdout).Encode(key)
		}
		fmt.Fprintf(os.Stderr, "Made key %s: role %s, workspace %s. It is not shown again. Every request to this server "+
			"needs a key.\n", key.ID, key.Role, key.Workspace)
		_, err = fmt.Println(key.Secret)
		return err
	})
}

type keysListCommand struct{}

func (keysListCommand) Run(ctx context.Context, line *kong.Context, parent *keysCommand) error {
	return parent.with(ctx, line, func(m auth.KeyManager) error {
		all, err := m.List(ctx)
		if err != nil {
			return err
		}
		if parent.JSON {
			return json.NewEncoder(os.Stdout).Encode(map[string]any{"items": append([]apitypes.Key{}, all...)})
		}
		cli.Keys(os.Stdout, all)
		return nil
	})
}

type keysRevokeCommand struct {
	ID  string `arg:"" help:"The key's id, or the key itself."`
	Yes bool   `short:"y" env:"-" help:"Do not ask before revoking a workspace's last admin key. Without a terminal it never asks."`
}

func (c *keysRevokeCommand) Run(ctx context.Context, line *kong.Context, parent *keysCommand) error {
	return parent.with(ctx, line, func(m auth.KeyManager) error {
		if err := c.warnOfLastAdmin(ctx, m); err != nil {
			return err
		}
		key, err := m.Revoke(ctx, auth.KeyID(c.ID))
		if err != nil {
			return err
		}
		if parent.JSON {
			return json.NewEncoder(os.Stdout).Encode(key)
		}
		_, err = fmt.Printf("Revoked key %s (%s) of workspace %s.\n", key.ID, key.Name, key.Workspace)
		return err
	})
}

func (c *keysRevokeCommand) warnOfLastAdmin(ctx context.Context, m auth.KeyManager) error {
	all, err := m.List(ctx)
	at := slices.IndexFunc(all, func(k apitypes.Key) bool { return k.ID == auth.KeyID(c.ID) })
	if err != nil || at < 0 || !all[at].LastAdmin {
		return err
	}
	fmt.Fprintf(os.Stderr, "This is the last admin key of the workspace %s. Without it, only an admin with single "+
		"sign-on can make keys, or `synapsee keys create` where it reaches the store.\n", all[at].Workspace)
	if c.Yes || !isatty.IsTerminal(os.Stdin.Fd()) {
		return nil
	}
	return confirmDeletion(ctx, "the key")
}
