package localstack

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"

	"github.com/synapsee/synapsee/internal/engine/sqlreader"
	"github.com/synapsee/synapsee/internal/engine/supervise"
)

var (
	//go:embed settings/clickhouse.xml
	clickHouseConfig string
	//go:embed settings/clickhouse-users.xml
	clickHouseUsers string // with a verb for the hash of the password
)

// database holds the services' tables.
const database = "synapsee"

// keepAlive is a query that never ends: the engine serves for as long as its command line's query runs.
const keepAlive = "SELECT sleep(1) FROM numbers(1000000000) SETTINGS max_block_size = 1 FORMAT Null"

func (s *Stack) startClickHouse(ctx context.Context, last Endpoints) error {
	library, err := s.cache.ClickHouse(ctx)
	if err != nil {
		return err
	}
	self, err := ownExecutable()
	if err != nil {
		return err
	}
	addr, password, err := addrAndPassword(last.ClickHouseURL)
	if err != nil {
		return err
	}
	dir, err := s.engineDir("clickhouse", map[string]string{
		"config.xml":      clickHouseConfig,
		"users.xml":       fmt.Sprintf(clickHouseUsers, sha256.Sum256([]byte(password))),
		"users.d/sql.xml": sqlreader.XML(sqlreader.Names{Database: database}.Users(password)...),
	})
	if err != nil {
		return err
	}
	s.ClickHouseURL = (&url.URL{Scheme: "http", User: url.UserPassword(user, password), Host: addr,
		Path: "/" + database}).String()

	args := []string{
		clickHouseChild, library, "--config-file=config.xml", "--listen_host=" + loopback, "--http_port=" + portOf(addr),
		"--path=" + filepath.Join(dir, "db"), // a relative path breaks fsync_part_directory
		"--log-level=warning",                // the config file's level is ignored
	}
	listen := "SYSTEM START LISTEN HTTP; "
	if s.cfg.ClickHouseNative {
		if s.ClickHouseNativeAddr, err = loopbackAddr(last.ClickHouseNativeAddr); err != nil {
			return err
		}
		args = append(args, "--tcp_port="+portOf(s.ClickHouseNativeAddr))
		listen = "SYSTEM START LISTEN TCP; " + listen // first, so that it is open once HTTP answers
	}
	return s.supervise(ctx, supervise.Spec{
		Name: "ClickHouse", Dir: dir, Path: self, Args: append(args, "--query="+listen+keepAlive),
		Env:   []string{"TZ=UTC"},
		Ready: func(ctx context.Context) error { return pingClickHouse(ctx, addr, password) },
	}, &s.pids.ClickHouse)
}

func pingClickHouse(ctx context.Context, addr, password string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+"/?query=SELECT+1", nil)
	if err != nil {
		return err
	}
	req.SetBasicAuth(user, password)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("SELECT 1: %s", resp.Status)
	}
	return nil
}
