package localstack

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/synapsee/synapsee/internal/engine/supervise"
)

//go:embed settings/falkordb.conf
var falkorDBConfig string // with verbs for the port, the password and the module

func (s *Stack) startFalkorDB(ctx context.Context, last Endpoints) error {
	engine, err := s.cache.FalkorDB(ctx)
	if err != nil {
		return err
	}
	addr, password, err := addrAndPassword(last.FalkorDBURL)
	if err != nil {
		return err
	}
	dir, err := s.engineDir("falkordb", map[string]string{
		"redis.conf": fmt.Sprintf(falkorDBConfig, portOf(addr), redisQuote(password), redisQuote(engine.Module)),
	})
	if err != nil {
		return err
	}
	s.FalkorDBURL = redisURL(addr, password)

	// A snapshot that was set aside is kept only until now, since no deletion reaches into it.
	snapshot := filepath.Join(dir, "dump.rdb")
	os.Remove(snapshot + supervise.DamagedSuffix)

	err = s.supervise(ctx, supervise.Spec{
		Name: "FalkorDB", Dir: dir, Path: engine.Server, Args: []string{"redis-server", "redis.conf"},
		Env:     []string{"OMP_WAIT_POLICY=passive"}, // OpenMP's idle threads would otherwise spin
		Derived: snapshot,
		Clean:   func() { removeUnfinishedSnapshots(dir) },
		Ready:   func(ctx context.Context) error { return pingRedis(ctx, addr, password) },
	}, &s.pids.FalkorDB)
	return explainFailure(err)
}

func redisURL(addr, password string) string {
	return (&url.URL{Scheme: "redis", User: url.UserPassword("", password), Host: addr}).String()
}

// explainFailure says what to do about the known reasons why FalkorDB does not start.
func explainFailure(err error) error {
	if err == nil {
		return nil
	}
	for _, known := range []struct{ sign, advice string }{
		{"failed to load: libgomp", "needs the OpenMP library: install libgomp1 (Debian, Ubuntu) or libgomp (Fedora)"},
		{"failed to load: libssl", "needs OpenSSL 3: install libssl3 (Debian, Ubuntu) or openssl-libs (Fedora)"},
		{"version `GLIBC_", "needs glibc 2.35 or later, as in Debian 12 and Ubuntu 22.04"},
		{"not loaded: /opt/homebrew/", "needs OpenMP and OpenSSL: brew install libomp openssl@3"},
	} {
		if strings.Contains(err.Error(), known.sign) {
			return errors.New("FalkorDB " + known.advice)
		}
	}
	return err
}

// removeUnfinishedSnapshots frees what a server leaves when it is killed while it saves.
func removeUnfinishedSnapshots(dir string) {
	leftovers, _ := fs.Glob(os.DirFS(dir), "temp-*.rdb")
	for _, name := range leftovers {
		os.Remove(filepath.Join(dir, name))
	}
}

// redisQuote writes s as one argument of a Redis config line or inline command.
func redisQuote(s string) string {
	var b strings.Builder
	for _, c := range []byte(s) {
		if c < ' ' || c == '"' || c == '\\' {
			fmt.Fprintf(&b, `\x%02x`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return `"` + b.String() + `"`
}

// pingRedis succeeds once the server has loaded its snapshot. It uses no client library, which would log each refusal.
func pingRedis(ctx context.Context, addr, password string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := fmt.Fprintf(conn, "AUTH %s\r\nPING\r\n", redisQuote(password)); err != nil {
		return err
	}
	replies := bufio.NewReader(conn)
	for range 2 {
		reply, err := replies.ReadString('\n')
		if err != nil {
			return err
		}
		if reply[0] != '+' {
			return fmt.Errorf("PING: %s", strings.TrimSpace(reply))
		}
	}
	return nil
}
