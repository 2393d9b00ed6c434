package broker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
)

// rig is a broker that trims only when told to.
type rig struct {
	*Broker
	t   testing.TB
	ctx context.Context
}

func testConfig(dir string) Config {
	return Config{Dir: dir, Listen: "127.0.0.1:0", User: "u", Password: "p", DeadLetterTopic: "dead", Log: slog.New(slog.DiscardHandler)}
}

func newRig(t testing.TB, dir string) rig {
	t.Helper()
	return newRigWith(t, testConfig(dir))
}

func newRigWith(t testing.TB, cfg Config) rig {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	b, err := open(ctx, cfg)
	check(t, err)
	t.Cleanup(b.Close)
	return rig{b, t, ctx}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// crash returns a copy of the broker's files as kill -9 would leave them now.
func (r rig) crash() string {
	dir := filepath.Join(r.t.TempDir(), "copy")
	check(r.t, os.CopyFS(dir, os.DirFS(r.cfg.Dir)))
	return dir
}

func (r rig) client(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(r.addr), kgo.SASL(plain.Auth{User: "u", Pass: "p"}.AsMechanism()), kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(64 << 20), kgo.FetchMaxWait(50 * time.Millisecond),
	}, opts...)...)
	check(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

func (r rig) create(topic string, retention time.Duration) {
	_, err := r.admin.CreateTopic(r.ctx, 1, 1, map[string]*string{
		"max.message.bytes": new(fmt.Sprint(64 << 20)), "retention.ms": new(fmt.Sprint(retention.Milliseconds())),
	}, topic)
	check(r.t, err)
}

// produce writes each value as a batch of its own, and dates it age ago.
func (r rig) produce(topic string, age time.Duration, values ...string) {
	client := r.client()
	for _, value := range values {
		record := &kgo.Record{Topic: topic, Value: []byte(value), Timestamp: time.Now().Add(-age)}
		check(r.t, client.ProduceSync(r.ctx, record).FirstErr())
	}
}

func (r rig) commit(group, topic string, offset int64) {
	var offsets kadm.Offsets
	offsets.AddOffset(topic, 0, offset, -1)
	check(r.t, r.admin.CommitAllOffsets(r.ctx, group, offsets))
}

// wantAfterTrim trims, then reads the whole topic.
func (r rig) wantAfterTrim(topic string, want ...string) {
	r.t.Helper()
	check(r.t, r.trim(r.ctx))
	client := r.client(kgo.ConsumeTopics(topic))
	var got []string
	p := r.cluster.PartitionInfo(topic, 0)
	for next := p.LogStartOffset; next < p.HighWatermark; {
		fetches := client.PollFetches(r.ctx)
		check(r.t, fetches.Err())
		fetches.EachRecord(func(record *kgo.Record) { got, next = append(got, string(record.Value)), record.Offset+1 })
	}
	if diff := cmp.Diff(want, got); diff != "" {
		r.t.Fatalf("topic %s (-want +got):\n%.1000s", topic, diff)
	}
}

func TestTrimFollowsTheSlowestGroupAndKeepsTheLastRecord(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.create("t", time.Millisecond)
	r.produce("t", 24*time.Hour, "a", "b", "c", "d")
	r.wantAfterTrim("t", "a", "b", "c", "d")

	r.commit("fast", "t", 4)
	r.commit("slow", "t", 1)
	r.wantAfterTrim("t", "b", "c", "d")
	r.commit("slow", "t", 4)
	r.wantAfterTrim("t", "d")

	r = newRig(t, r.crash())
	r.produce("t", 0, "e")
	r.wantAfterTrim("t", "e")
	if end := r.cluster.PartitionInfo("t", 0).HighWatermark; end != 5 {
		t.Errorf("the log ends at %d after a crash, want 5", end)
	}
}

func TestTrimWaitsForAGroupThatNeverCommitted(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.create("t", time.Hour)
	r.produce("t", 0, "a", "b")
	stuck := r.client(kgo.ConsumerGroup("stuck"), kgo.ConsumeTopics("t"), kgo.DisableAutoCommit())
	check(t, stuck.PollFetches(r.ctx).Err())
	r.commit("fast", "t", 2)
	r.wantAfterTrim("t", "a", "b")

	r = newRig(t, r.crash())
	r.wantAfterTrim("t", "a", "b")

	_, err := r.admin.DeleteGroup(r.ctx, "stuck")
	check(t, err)
	r.wantAfterTrim("t", "b")
}

func TestTrimWaitsForAnExpectedGroup(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.cfg.Readers = map[string][]string{"t": {"late"}}
	r.create("t", time.Hour)
	r.produce("t", 0, "a", "b")
	r.commit("fast", "t", 2)
	r.wantAfterTrim("t", "a", "b")
	r.commit("late", "t", 1)
	r.wantAfterTrim("t", "b")
}

func TestDeadLettersGoByAgeAlone(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.create("dead", time.Hour)
	r.produce("dead", 2*time.Hour, "old", "last")
	r.wantAfterTrim("dead", "last")
	r.produce("dead", 0, "read", "new")
	r.commit("viewer", "dead", 4)
	r.wantAfterTrim("dead", "read", "new")
}

func TestARunningBrokerFreesDisk(t *testing.T) {
	t.Parallel()
	b, err := Start(t.Context(), testConfig(t.TempDir()))
	check(t, err)
	t.Cleanup(b.Close)
	r := rig{b, t, t.Context()}
	r.create("t", time.Hour)
	r.produce("t", 0, strings.Repeat("x", 60<<20), "last")
	r.commit("g", "t", 2)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if _, err := os.Stat(filepath.Join(b.cfg.Dir, "partitions/t-0/0.dat")); errors.Is(err, os.ErrNotExist) {
			return
		} else if time.Now().After(deadline) {
			t.Fatal("the consumed segment is still on disk")
		}
	}
}

func TestATornWriteCostsNothingElse(t *testing.T) {
	for _, file := range []string{"0.dat", "2.dat"} { // at the end of a segment, and at the start of a new one
		r := newRig(t, t.TempDir())
		r.create("t", time.Hour)
		r.produce("t", 0, "a", "b")
		dir := r.crash()
		whole, err := os.ReadFile(filepath.Join(dir, "partitions/t-0/0.dat"))
		check(t, err)
		path := filepath.Join(dir, "partitions/t-0", file)
		before, _ := os.ReadFile(path)
		check(t, os.WriteFile(path, append(before, whole[:65]...), 0o600))

		r = newRig(t, dir)
		r.produce("t", 0, "c")
		r.wantAfterTrim("t", "a", "b", "c")
		newRig(t, r.crash()).wantAfterTrim("t", "a", "b", "c")
	}
}

// If kfake's format changes, it ignores the snapshot and falls back to holding the whole log in memory.
func TestKfakeUsesTheWrittenSnapshot(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.create("t", time.Hour)
	r.produce("t", 0, "a", "b")
	check(t, r.cluster.DeleteRecords("t", 0, 1))
	r.Close()
	r = newRig(t, r.cfg.Dir)
	r.produce("t", 0, "c")
	newRig(t, r.crash()).wantAfterTrim("t", "b", "c") // only a snapshot knows that "a" is deleted
}

func TestACommitPastTheEndIsRewound(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.create("t", time.Hour)
	r.produce("t", 0, "a")
	r.commit("g", "t", 3) // as if a power cut had lost two records
	r = newRig(t, r.crash())
	r.produce("t", 0, "b", "c")
	r.wantAfterTrim("t", "b", "c")
}

func TestAFailedWriteDoesNotLoseTheNextOne(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.create("t", time.Hour)
	blocker := filepath.Join(r.cfg.Dir, "partitions/t-0/0.dat")
	check(t, os.MkdirAll(blocker, 0o700))
	client := r.client()
	if client.ProduceSync(r.ctx, &kgo.Record{Topic: "t", Value: []byte("refused")}).FirstErr() == nil {
		t.Fatal("an unwritten record was acknowledged")
	}
	check(t, os.Remove(blocker))
	check(t, client.ProduceSync(r.ctx, &kgo.Record{Topic: "t", Value: []byte("kept")}).FirstErr())
	r.wantAfterTrim("t", "kept")
}

func TestOnlyTheCurrentPasswordGetsIn(t *testing.T) {
	cfg := testConfig(t.TempDir())
	cfg.Password = "old"
	b, err := open(t.Context(), cfg)
	check(t, err)
	b.Close()
	r := newRig(t, cfg.Dir)
	for login, want := range map[string]bool{"\x00u\x00p": true, "\x00u\x00old": false, "\x00u\x00": false, "\x00nobody\x00": false} {
		client, err := kgo.NewClient(kgo.SeedBrokers(r.addr), kgo.SASL(rawLogin(login)), kgo.RequestRetries(0))
		check(t, err)
		if err := client.Ping(r.ctx); (err == nil) != want {
			t.Errorf("login %q: error %v, want success %v", login, err, want)
		}
		client.Close()
	}
}

// rawLogin is SASL PLAIN without franz-go's own check for an empty password.
type rawLogin string

func (rawLogin) Name() string { return "PLAIN" }

func (l rawLogin) Authenticate(context.Context, string) (sasl.Session, []byte, error) {
	return l, []byte(l), nil
}

func (rawLogin) Challenge([]byte) (bool, []byte, error) { return true, nil, nil }

func TestOtherProtocolsAreHungUpOn(t *testing.T) {
	r := newRig(t, t.TempDir())
	for _, request := range []string{"GET / HTTP/1.1\r\n\r\n", "\x00\x00\x00\x02\x7f\x7f", "\x00\x00\x00\x00\x00\x00"} {
		conn, err := net.Dial("tcp", r.addr)
		check(t, err)
		defer conn.Close()
		check(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		_, err = io.WriteString(conn, request)
		check(t, err)
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) && !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("%q: got %v, want a closed connection", request, err)
		}
	}
	r.create("still-up", time.Hour)
}

func TestTopicsAreNotAutoCreated(t *testing.T) {
	r := newRig(t, t.TempDir())
	client := r.client(kgo.AllowAutoTopicCreation(), kgo.UnknownTopicRetries(0))
	if client.ProduceSync(r.ctx, &kgo.Record{Topic: "new"}).FirstErr() == nil {
		t.Error("a topic was created on demand")
	}
}

// BenchmarkBacklog writes 256 KB records that nobody reads, loads them again as after a crash, and reads them.
// CPU and memory are the whole process's, clients included. -benchtime=16384x makes a backlog of 4 GB.
func BenchmarkBacklog(b *testing.B) {
	const partitions, size = 8, 256 << 10
	r := newRig(b, b.TempDir())
	_, err := r.admin.CreateTopic(r.ctx, partitions, 1, nil, "t")
	check(b, err)
	var before syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &before))
	report := func(phase string) {
		var now syscall.Rusage
		check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &now))
		cpu := time.Duration(now.Utime.Nano() + now.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano())
		b.ReportMetric(cpu.Seconds()/(float64(b.N)*size/(1<<30)), phase+"-cpu-s/GB")
		b.ReportMetric(float64(now.Maxrss)/1024, phase+"-peak-MB") // Linux counts in KB
		before = now
	}

	producer, value := r.client(kgo.RecordPartitioner(kgo.ManualPartitioner())), bytes.Repeat([]byte("x"), size)
	for i := range b.N {
		check(b, producer.ProduceSync(r.ctx, &kgo.Record{Topic: "t", Partition: int32(i % partitions), Value: value}).FirstErr())
	}
	report("write")

	r.Close()
	for p := range partitions {
		check(b, os.Remove(filepath.Join(r.cfg.Dir, fmt.Sprintf("partitions/t-%d/snapshot.json", p))))
	}
	r = newRig(b, r.cfg.Dir)
	report("recover")

	consumer := r.client(kgo.ConsumeTopics("t"))
	for read := 0; read < b.N; {
		fetches := consumer.PollFetches(r.ctx)
		check(b, fetches.Err())
		read += fetches.NumRecords()
	}
	report("read")
}
