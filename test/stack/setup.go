package stack

import (
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/access"
	"github.com/synapsee/synapsee/internal/app/auth"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/must"
)

// NewKey makes a key as an operator does, but without a process for it.
func (s *Stack) NewKey(t testing.TB, workspace string, role access.Role) apitypes.NewKey {
	t.Helper()
	tables := must.Get(store.Open(store.Config{URL: s.Manifest(t).ClickHouseURL}))
	defer tables.Close()
	return must.Get(auth.KeyTable{Store: tables}.Create(t.Context(), access.Caller{Workspace: workspace}, apitypes.KeySpec{Name: workspace + " " + string(role), Role: role}))
}

// KafkaFlags lead a separate service to the stack's broker.
func (s *Stack) KafkaFlags(t testing.TB) []string {
	t.Helper()
	m := s.Manifest(t)
	return []string{"--kafka-brokers", m.KafkaBroker, "--kafka-user", m.KafkaUser, "--kafka-password", m.KafkaPassword}
}
