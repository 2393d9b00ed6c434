package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/engine/kafka"
)

const (
	// clockSkew is how far the gateways' clocks may differ from this one. Reaching back too far only costs time.
	clockSkew = 5 * time.Minute
	// catchUpPatience ends a wait that a loss of the topics could make endless.
	catchUpPatience = time.Minute
)

// checkpoint says that all which Kafka held up to some ends had passed the pipeline.
type checkpoint struct {
	// passed is when those ends were read. It is the Unix epoch until the pipeline has first caught up.
	passed time.Time
	ends   kafka.Ends
}

// MendKafkaLoss notices that Kafka has lost records since the last call, notes that for the status, and parses the
// events of that time again: the raw writer may have stored some whose facts were still on their way.
// Any number of processes may call it at once.
func (r Replayer) MendKafkaLoss(ctx context.Context, now time.Time) error {
	last, err := r.lastCheckpoint(ctx)
	if err != nil {
		return err
	}
	ends, err := r.Kafka.Ends(ctx)
	if err != nil {
		return err
	}
	lost := !ends.Continues(last.ends)
	switch {
	case last.ends == nil:
		err = r.saveCheckpoint(ctx, checkpoint{time.Unix(0, 0), ends})
	case lost:
		err = r.Store.InsertRows(ctx, "kafka_losses (after)", []any{last.passed})
	case last.passed.Unix() > 0 && reflect.DeepEqual(ends, last.ends):
		return nil
	}
	if err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, catchUpPatience)
	defer cancel()
	if err := r.Kafka.CatchUp(waiting); err != nil {
		return fmt.Errorf("wait for the pipeline: %w", err)
	}
	if lost {
		if err := r.resend(ctx, last.passed.Add(-clockSkew)); err != nil {
			return fmt.Errorf("parse the stored events again: %w", err)
		}
	}
	latest, err := r.Kafka.Ends(ctx)
	if err != nil || !latest.Continues(ends) {
		return err // the next call finds that loss
	}
	return r.saveCheckpoint(ctx, checkpoint{now, ends})
}

// resend repeats the parser's work on the events since a time. Unlike a replay it replaces nothing.
func (r Replayer) resend(ctx context.Context, since time.Time) error {
	workspaces, err := r.Store.EventWorkspaces(ctx)
	if err != nil {
		return err
	}
	for _, workspace := range workspaces {
		j := r.newJob(workspace, func(apitypes.Progress) {})
		j.stored, err = r.Store.BeginReplay(ctx, workspace, since)
		if err != nil {
			return err
		}
		j.stored.Generation = 0 // so the facts join those that are there, as live ones do
		if err := errors.Join(j.parse(ctx), j.stored.Close(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (r Replayer) lastCheckpoint(ctx context.Context) (last checkpoint, err error) {
	const query = "SELECT passed, log FROM kafka_checkpoint ORDER BY passed DESC LIMIT 1"
	err = r.Store.Each(ctx, query, nil, func(rows driver.Rows) error {
		var ends []byte
		if err := rows.Scan(&last.passed, &ends); err != nil {
			return err
		}
		return json.Unmarshal(ends, &last.ends)
	})
	return last, err
}

func (r Replayer) saveCheckpoint(ctx context.Context, c checkpoint) error {
	ends, err := json.Marshal(c.ends)
	if err != nil {
		return err
	}
	return r.Store.InsertRows(ctx, "kafka_checkpoint (passed, log)", []any{c.passed, ends})
}

// addKafkaLosses tells of those of the last 30 days.
func (m *Monitor) addKafkaLosses(ctx context.Context, status *apitypes.Status) error {
	const query = `SELECT after, min(found) AS first FROM kafka_losses GROUP BY after
		HAVING first > now() - INTERVAL 30 DAY ORDER BY after DESC LIMIT 100`
	status.KafkaLosses = []apitypes.KafkaLoss{}
	return m.Store.Each(ctx, query, nil, func(rows driver.Rows) error {
		var loss apitypes.KafkaLoss
		err := rows.Scan(&loss.After, &loss.Found)
		loss.Message = describeKafkaLoss(loss)
		status.KafkaLosses = append(status.KafkaLosses, loss)
		return err
	})
}

func describeKafkaLoss(loss apitypes.KafkaLoss) string {
	const layout = "2006-01-02 15:04 MST"
	when := "before " + loss.Found.Format(layout)
	if loss.After.Unix() > 0 {
		when = "between " + loss.After.Format(layout) + " and " + loss.Found.Format(layout)
	}
	return "Kafka lost records, or its topics were made anew, " + when + ". Telemetry that was still waiting there " +
		"is lost, so runs of that time may lack events. Events that were already stored are parsed again."
}
