// Package broker runs a Kafka-protocol broker on disk, inside this process.
package broker

import (
	"fmt"
	"log/slog"
	"net"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Config says where the broker keeps its log, and who may use it.
type Config struct {
	Dir            string
	Listen         string // host:port
	User, Password string // SASL PLAIN
	Log            *slog.Logger
}

// Broker is a running broker.
type Broker struct{ cluster *kfake.Cluster }

// Start loads the log and listens.
func Start(cfg Config) (*Broker, error) {
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil {
		return nil, fmt.Errorf("the Kafka broker cannot listen: %w", err)
	}
	cluster, err := kfake.NewCluster(
		kfake.NumBrokers(1),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return listener, nil }),
		kfake.DataDir(cfg.Dir),
		kfake.EnableSASL(),
		kfake.Superuser("PLAIN", cfg.User, cfg.Password),
	)
	if err != nil {
		listener.Close()
		return nil, fmt.Errorf("start the Kafka broker in %s: %w", cfg.Dir, err)
	}
	return &Broker{cluster}, nil
}

// Addr returns the broker's host:port.
func (b *Broker) Addr() string { return b.cluster.ListenAddrs()[0] }

// Close saves the broker's state and stops it.
func (b *Broker) Close() { b.cluster.Close() }
