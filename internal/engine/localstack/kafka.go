package localstack

import (
	"context"
	"path/filepath"

	"github.com/synapsee/synapsee/internal/engine/broker"
)

// These names belong to internal/engine/kafka, which cannot be imported here if its tests are to use this package.
const deadLetterTopic = "synapsee.dead"

var sharedTopics = map[string][]string{
	"synapsee.raw":     {"synapsee.parser", "synapsee.raw-writer"},
	"synapsee.changed": {"synapsee.alerter", "synapsee.analyzer"},
}

func (s *Stack) startKafka(ctx context.Context, last Endpoints) (err error) {
	listen := s.cfg.KafkaListen
	if listen == "" {
		if listen, err = loopbackAddr(last.KafkaBroker); err != nil {
			return err
		}
	}
	s.KafkaUser, s.KafkaPassword = user, keepOrGenerate(last.KafkaPassword)
	s.broker, err = broker.Start(ctx, broker.Config{
		Dir: filepath.Join(s.cfg.DataDir, "kafka"), Listen: listen,
		User: s.KafkaUser, Password: s.KafkaPassword, Log: s.cfg.Log,
		DeadLetterTopic: deadLetterTopic, Readers: sharedTopics,
	})
	if err != nil {
		return err
	}
	s.KafkaBroker = s.broker.Addr()
	return nil
}
