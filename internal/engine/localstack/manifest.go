package localstack

import (
	"path/filepath"

	"github.com/synapsee/synapsee/internal/base/files"
)

const manifestFile = "engines.json"

// Endpoints says how to reach the engines. The fields of an engine that was not started are empty.
type Endpoints struct {
	KafkaBroker   string `json:"kafka_broker,omitempty"` // host:port, SASL PLAIN
	KafkaUser     string `json:"kafka_user,omitempty"`
	KafkaPassword string `json:"kafka_password,omitempty"`

	ClickHouseURL        string `json:"clickhouse_url,omitempty"`         // a clickhouse-go DSN; its database is not created here
	ClickHouseNativeAddr string `json:"clickhouse_native_addr,omitempty"` // host:port, with the user of ClickHouseURL

	FalkorDBURL string `json:"falkordb_url,omitempty"`
}

// PIDs are the stack's process ids. They are zero after a clean stop, and stale after a crash.
type PIDs struct {
	Stack      int `json:"stack,omitempty"` // holds the broker
	ClickHouse int `json:"clickhouse,omitempty"`
	FalkorDB   int `json:"falkordb,omitempty"`
}

// Manifest is the content of engines.json, through which other processes find a stack.
type Manifest struct {
	Endpoints
	PIDs PIDs `json:"pids"`
}

// ReadManifest reads engines.json in a data folder.
func ReadManifest(dataDir string) (Manifest, error) {
	var m Manifest
	err := files.ReadJSON(filepath.Join(dataDir, manifestFile), &m)
	return m, err
}

// publish changes the process ids and, unless the stack is still starting, replaces engines.json.
func (s *Stack) publish(change func(*PIDs)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	wasUp := s.pids.Stack != 0
	change(&s.pids)
	if s.cfg.Unlisted || !wasUp && s.pids.Stack == 0 {
		return nil
	}
	return files.WriteJSON(filepath.Join(s.cfg.DataDir, manifestFile), Manifest{s.Endpoints, s.pids})
}
