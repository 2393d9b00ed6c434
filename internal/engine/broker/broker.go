// Package broker runs a Kafka-protocol broker on disk, inside this process.
//
// It is franz-go's kfake, made fit to hold real data: what it has acknowledged survives kill -9 and a power cut, a
// backlog costs disk and not memory, and a record is deleted only once all its readers have committed it. Topics must
// be created with the admin API, since kfake loses an auto-created one in a crash. Transactions and compacted topics
// are not supported.
package broker

import (
	"context"
	"fmt"
	"log/slog"
	"math"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/synapsee/synapsee/internal/base/ops"
)

const (
	trimInterval = 3 * time.Second
	// Erasing waits for the disk, so it takes the place of only some of the trims.
	eraseInterval = 20 * time.Second
	// A segment is the unit in which disk is freed, and in which a start reads each partition into memory.
	segmentBytes = 4 << 20
	century      = 100 * 365 * 24 * time.Hour
)

var settings = map[string]string{
	"log.segment.bytes": strconv.Itoa(segmentBytes),
	// kfake's own cleaner would delete unread records, and a partition's last one. The trimmer does its job.
	"log.cleaner.backoff.ms": strconv.FormatInt(century.Milliseconds(), 10),
	// A group keeps its place, and its claim on unread records, however long it is away.
	"offset.retention.ms":                 strconv.FormatInt(century.Milliseconds(), 10),
	"offsets.retention.check.interval.ms": strconv.Itoa(math.MaxInt32),
}

// Config says where the broker keeps its log, and who may use it.
type Config struct {
	Dir            string
	Listen         string // host:port, on loopback
	User, Password string // SASL PLAIN
	// DeadLetterTopic is trimmed by its retention.ms alone, whoever has read it.
	DeadLetterTopic string
	// Readers lists, by topic, groups to wait for even before they first connect.
	Readers map[string][]string
	Log     *slog.Logger

	fsync func(*os.File) error // a test's way to see what a power cut would leave
}

// Broker is a running broker.
type Broker struct {
	cfg     Config
	addr    string
	cluster *kfake.Cluster
	syncer  *syncer
	admin   *kadm.Client

	stopTrimming func()
	erased       map[string]int64 // by partition folder, so that an idle broker touches no file
	// syncedCommitBytes is the size of commitsFile at its last sync.
	syncedCommitBytes int64
}

// Start loads the log, listens, and begins to trim.
func Start(ctx context.Context, cfg Config) (*Broker, error) {
	b, err := open(ctx, cfg)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	b.stopTrimming = sync.OnceFunc(func() {
		cancel()
		<-done
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), trimInterval)
		defer cancel()
		if err := b.erase(ctx); err != nil {
			cfg.Log.Warn("cannot erase consumed records from the Kafka log", "error", err)
		}
	})
	var erasedAt time.Time
	trimOrErase := func(ctx context.Context) error {
		if time.Since(erasedAt) < eraseInterval {
			return b.trim(ctx)
		}
		erasedAt = time.Now()
		return b.erase(ctx)
	}
	go func() {
		defer close(done)
		ops.Chore{Name: "trim the Kafka log", Every: trimInterval, Do: trimOrErase}.Run(ctx, cfg.Log)
	}()
	return b, nil
}

func open(ctx context.Context, cfg Config) (*Broker, error) {
	listener, err := listen(cfg.Listen)
	if err != nil {
		return nil, fmt.Errorf("the Kafka broker cannot listen on %s: %w", cfg.Listen, err)
	}
	if cfg.fsync == nil {
		cfg.fsync = (*os.File).Sync
	}
	b := &Broker{cfg: cfg, addr: listener.Addr().String(), stopTrimming: func() {}, erased: map[string]int64{}}
	if err := b.load(ctx, listener); err != nil {
		listener.Close()
		return nil, fmt.Errorf("start the Kafka broker in %s: %w", cfg.Dir, err)
	}
	return b, nil
}

func (b *Broker) load(ctx context.Context, listener *listener) (err error) {
	if err := prepareDir(b.cfg.Dir); err != nil {
		return err
	}
	disk := &diskWatch{log: b.cfg.Log}
	b.cluster, err = kfake.NewCluster(
		kfake.NumBrokers(1),
		kfake.ListenFn(func(string, string) (net.Listener, error) { return listener, nil }),
		kfake.DataDir(b.cfg.Dir),
		kfake.BrokerConfigs(settings),
		kfake.EnableSASL(),
		kfake.Superuser("PLAIN", b.cfg.User, b.cfg.Password),
		kfake.WithLogger(disk),
	)
	if err != nil {
		return err
	}
	disk.attach(b.cluster)
	refuseEmptyPasswords(b.cluster)
	b.syncer = newSyncer(b.cfg, b.cluster)
	listener.beforeResponse = b.syncer.before
	listener.open()

	auth := plain.Auth{User: b.cfg.User, Pass: b.cfg.Password}
	if b.admin, err = kadm.NewOptClient(kgo.SeedBrokers(b.addr), kgo.SASL(auth.AsMechanism())); err != nil {
		b.cluster.Close()
		return err
	}
	if err := b.rewindLostCommits(ctx); err != nil {
		b.Close()
		return err
	}
	return nil
}

// Addr returns the broker's host:port.
func (b *Broker) Addr() string { return b.addr }

// Close saves the broker's state and stops it.
func (b *Broker) Close() {
	b.stopTrimming()
	b.admin.Close()
	b.cluster.Close()
}
