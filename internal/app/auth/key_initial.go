package auth

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
)

const minInitialLength = 24

// KeyConfig gives a deployment its first key.
type KeyConfig struct {
	AdminKey       string `placeholder:"KEY" help:"An admin key of your own making, of 24 or more random characters. It is stored at the first start, which puts keys in force. Prefer the variable to the flag."`
	AdminWorkspace string `default:"default" help:"The workspace of --admin-key."`
}

// secret leaves out the newline that a Secret made from a file ends in.
func (c KeyConfig) secret() string { return strings.TrimSpace(c.AdminKey) }

// Validate checks the key's form.
func (c KeyConfig) Validate() error {
	unfit := func(r rune) bool { return r <= ' ' || r > '~' }
	if c.AdminKey != "" && (len(c.secret()) < minInitialLength || strings.ContainsFunc(c.secret(), unfit)) {
		return fmt.Errorf(
			"--admin-key needs at least %d ASCII characters and no spaces: openssl rand -hex 24 makes one",
			minInitialLength)
	}
	return nil
}

// AddInitial stores the configured key unless it is known already. One that was revoked stays revoked.
func (t KeyTable) AddInitial(ctx context.Context, cfg KeyConfig, log *slog.Logger) error {
	if err := cfg.Validate(); err != nil || cfg.AdminKey == "" {
		return err
	}
	known, err := t.read(ctx, "WHERE hash = ?", hashKey(cfg.secret()))
	switch {
	case err != nil:
	case len(known) == 0:
		host, _ := os.Hostname() // only for the audit log
		by := access.Caller{Workspace: cfg.AdminWorkspace, Name: "--admin-key", Address: host}
		_, err = t.add(ctx, by, apitypes.KeySpec{Name: "initial admin key", Role: access.Admin}, cfg.secret())
	case !known[0].Revoked.IsZero():
		log.Warn("--admin-key was revoked and stays so: set a new one", "id", known[0].ID)
	case known[0].Workspace != cfg.AdminWorkspace || known[0].Role != access.Admin:
		log.Warn("--admin-key is stored already, and keeps its workspace and role", "workspace", known[0].Workspace,
			"role", known[0].Role)
	}
	return err
}
