package mcpserver

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"time"
)

// A checkout is the top folder of a work tree, or any folder outside one. Its methods ask git and change nothing.
// A folder that is no repository, or a machine without git, gives empty answers.
type checkout string

// findCheckout gives the checkout that holds a folder.
func findCheckout(ctx context.Context, dir string) checkout {
	return checkout(cmp.Or(checkout(dir).git(ctx, "rev-parse", "--show-toplevel"), dir))
}

func (c checkout) git(ctx context.Context, args ...string) string {
	out, _ := c.run(ctx, args...)
	return out
}

func (c checkout) run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	// Without optional locks, a status never gets in the way of the person's own commit.
	fixed := []string{
		"-C", string(c), "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "-c",
		"color.status=false",
	}
	out, err := exec.CommandContext(ctx, "git", append(fixed, args...)...).Output()
	if err != nil {
		return "", err
	}
	return strings.TrimRight(string(out), "\n"), nil
}

// Project is the same in every clone: the host and path of origin.
// Without that it is the name of the main work tree's folder.
func (c checkout) Project(ctx context.Context) string {
	if remote := remoteName(c.git(ctx, "config", "remote.origin.url")); remote != "" {
		return remote
	}
	if common := c.gitPath(ctx, "--git-common-dir"); filepath.Base(common) == ".git" {
		return filepath.Base(filepath.Dir(common))
	}
	return filepath.Base(string(c))
}

// remoteName drops the scheme, the credentials and the port.
func remoteName(remote string) string {
	if host, path, ok := strings.Cut(remote, ":"); ok && !strings.Contains(remote, "://") {
		remote = "ssh://" + host + "/" + strings.TrimPrefix(path, "/")
	}
	u, err := url.Parse(remote)
	if err != nil {
		return ""
	}
	path := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(u.Path, "/"), ".git"), "/")
	if u.Host == "" { // a folder, which goes by its name
		return path[strings.LastIndexByte(path, '/')+1:]
	}
	return strings.ToLower(u.Hostname() + path)
}

func (c checkout) gitPath(ctx context.Context, args ...string) string {
	return c.git(ctx, append([]string{"rev-parse", "--path-format=absolute"}, args...)...)
}

// Person is git's user.email, else the account's name.
func (c checkout) Person(ctx context.Context) string {
	if email := c.git(ctx, "config", "user.email"); email != "" {
		return strings.ToLower(email)
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return ""
}

// Excludes gives the patterns that git ignores beside those in .gitignore files: the person's, then this clone's.
func (c checkout) Excludes(ctx context.Context) string {
	home, _ := os.UserHomeDir()
	standard := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	personal, _ := os.ReadFile(cmp.Or(c.git(ctx, "config", "--path", "core.excludesFile"), standard))
	local, _ := os.ReadFile(c.gitPath(ctx, "--git-path", "info/exclude"))
	return string(personal) + "\n" + string(local)
}

// checkoutState is where the work stands.
type checkoutState struct {
	// Branch also says how far it is from its upstream.
	Branch string
	// Commits are the latest, newest first. Modified are lines of git's short status.
	Commits, Modified []string
}

// State is false if git has no answer.
func (c checkout) State(ctx context.Context) (checkoutState, bool) {
	status, err := c.run(ctx, "status", "--porcelain", "--branch")
	if err != nil {
		return checkoutState{}, false
	}
	lines := strings.Split(status, "\n")
	log := c.git(ctx, "log", "-5", "--no-show-signature", "--format=%h %as %s")
	return checkoutState{
		Branch: strings.TrimPrefix(lines[0], "## "), Modified: lines[1:],
		Commits: strings.FieldsFunc(log, func(r rune) bool { return r == '\n' }),
	}, true
}
