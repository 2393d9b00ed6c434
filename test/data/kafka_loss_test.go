package data_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/store"
	"github.com/synapsee/synapsee/internal/testkit/must"
	"github.com/synapsee/synapsee/test/stack"
)

func (r *rig) kafkaLosses() []apitypes.KafkaLoss {
	var status apitypes.Status
	r.Get("/api/v1/status", &status)
	return status.KafkaLosses
}

// awaitCheckpoint returns once the analyzer has looked at Kafka after a time, and found something new there.
func (r *rig) awaitCheckpoint(after time.Time) {
	stack.Eventually(r.T, 2*time.Minute, func() error {
		const query = "SELECT toBool(max(toUnixTimestamp64Milli(passed)) >= ?) FROM kafka_checkpoint"
		return same(must.Get(store.Column[bool](r.T.Context(), r.Store, query, after.UnixMilli()))[0], true)
	})
}

func TestEventsAreParsedAgainAfterKafkaLostTheirFacts(t *testing.T) {
	t.Parallel()
	s := stack.Up(t, "--analyze-after=0")
	r := newRig(t, s)
	r.awaitCheckpoint(time.Unix(1, 0))
	r.send(tracedTurn("traced", "ann", 1)...)
	r.send(loggedTurn("logged", "bob", 2)...)
	r.send(tracedTurn("deleted", "cy", 3)...)
	r.delete("/sessions/deleted")
	want := r.Client.Sessions()
	r.equal("sessions", len(want), 2)

	restarted := time.Now()
	s.Restart(t, syscall.SIGKILL)
	r.awaitCheckpoint(restarted)
	r.equal("losses after a mere crash", r.kafkaLosses(), []apitypes.KafkaLoss{})

	// As if the raw writer had been ahead of the parser.
	for _, table := range []string{"steps", "units", "calls"} {
		r.check(r.Store.Conn().Exec(t.Context(), "TRUNCATE TABLE "+table))
	}
	s.Stop(syscall.SIGKILL)
	r.check(os.RemoveAll(filepath.Join(s.DataDir, "kafka")))
	restarted = time.Now()
	s.Restart(t, syscall.SIGKILL)
	r.awaitCheckpoint(restarted)

	r.equal("sessions", r.Client.Sessions(), want)
	r.equal("losses", len(r.kafkaLosses()), 1)
	if output, _ := stack.Run(t, "status", "--server", r.API); !strings.Contains(output, "Kafka lost records") {
		t.Errorf("the command says %s", output)
	}
}
