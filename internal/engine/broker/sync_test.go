package broker

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kversion"
)

// disk keeps of the broker's logs and folders only what was synced.
type disk struct {
	mu    sync.Mutex
	sizes map[string]int64
	named map[string]bool
}

func newRigOnDisk(t *testing.T) (rig, *disk) {
	d := &disk{sizes: map[string]int64{}, named: map[string]bool{}}
	cfg := testConfig(filepath.Join(t.TempDir(), "kafka"))
	cfg.fsync = d.sync
	return newRigWith(t, cfg), d
}

func (d *disk) sync(file *os.File) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	d.sizes[file.Name()] = info.Size()
	names, _ := file.Readdirnames(0) // a file has none
	for _, name := range names {
		d.named[filepath.Join(file.Name(), name)] = true
	}
	return nil
}

// powerCut returns a copy of the broker's files at their worst: what was not synced is missing, or is zeros.
func (d *disk) powerCut(r rig, zeros bool) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	to := r.t.TempDir()
	check(r.t, filepath.WalkDir(r.cfg.Dir, func(path string, entry fs.DirEntry, err error) error {
		copied := filepath.Join(to, strings.TrimPrefix(path, r.cfg.Dir))
		switch {
		case err != nil:
			return err
		case entry.IsDir() && !d.named[path]:
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(copied, 0o700)
		case !d.named[path]:
			return nil
		}
		raw, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if filepath.Ext(path) != ".json" { // which are synced before they get their names
			clear(raw[d.sizes[path]:])
			if !zeros {
				raw = raw[:d.sizes[path]]
			}
		}
		return os.WriteFile(copied, raw, 0o600)
	}))
	return to
}

// values reads all of a topic.
func (r rig) values(topic string) map[string]bool {
	left := int64(0)
	for _, p := range r.cluster.PartitionInfos(topic) {
		left += p.HighWatermark - p.LogStartOffset
	}
	client := r.client(kgo.ConsumeTopics(topic))
	values := map[string]bool{}
	for left > 0 {
		fetches := client.PollFetches(r.ctx)
		check(r.t, fetches.Err())
		fetches.EachRecord(func(record *kgo.Record) { values[string(record.Key)] = true })
		left -= int64(fetches.NumRecords())
	}
	return values
}

func TestAnAcknowledgementSurvivesAPowerCut(t *testing.T) {
	r, d := newRigOnDisk(t)
	_, err := r.admin.CreateTopic(r.ctx, 3, 1, nil, "t")
	check(t, err)
	var mu sync.Mutex
	var acknowledged []string
	var senders sync.WaitGroup
	halfway := make(chan struct{})
	// The versions differ in how they name topics and frame responses. Together they fill several segments.
	for i, versions := range []*kversion.Versions{kversion.Stable(), kversion.V3_0_0(), kversion.V2_1_0()} {
		client := r.client(kgo.MaxVersions(versions))
		senders.Go(func() {
			for n := range 60 {
				record := &kgo.Record{Topic: "t", Key: fmt.Append(nil, i, n), Value: make([]byte, 100<<10)}
				if err := client.ProduceSync(r.ctx, record).FirstErr(); err != nil {
					t.Error(err)
				}
				mu.Lock()
				acknowledged = append(acknowledged, string(record.Key))
				if len(acknowledged) == 90 {
					close(halfway)
				}
				mu.Unlock()
			}
		})
	}
	for i, wait := range []func(){func() { <-halfway }, senders.Wait} {
		wait()
		mu.Lock()
		want := slices.Clone(acknowledged)
		mu.Unlock()
		got := newRig(t, d.powerCut(r, i == 0)).values("t")
		if lost := slices.DeleteFunc(want, func(key string) bool { return got[key] }); len(lost) > 0 {
			t.Errorf("cut %d lost %q", i, lost)
		}
	}
}

func TestWhatAReaderHasSeenSurvivesAPowerCut(t *testing.T) {
	r, d := newRigOnDisk(t)
	r.create("t", time.Hour)
	careless := r.client(kgo.RequiredAcks(kgo.NoAck()), kgo.DisableIdempotentWrite())
	check(t, careless.ProduceSync(r.ctx, &kgo.Record{Topic: "t", Value: []byte("seen")}).FirstErr())
	check(t, r.client(kgo.ConsumeTopics("t")).PollFetches(r.ctx).Err())
	newRig(t, d.powerCut(r, false)).wantAfterTrim("t", "seen")
}

func TestTheCommitsOfTrimmedRecordsSurvivePowerCuts(t *testing.T) {
	r, d := newRigOnDisk(t)
	r.create("t", time.Hour)
	r.produce("t", 0, "a", "b", "c", "d")
	r.commit("g", "t", 2)
	check(t, r.erase(r.ctx))
	r.commit("g", "t", 3)
	r = newRig(t, d.powerCut(r, true))
	if got := r.cluster.GroupInfo("g").Commits["t"][0].Offset; got != 2 {
		t.Errorf("the commit is %d, want 2", got)
	}
	r.commit("g", "t", 4) // behind the zeros of the lost one
	if got := newRig(t, r.crash()).cluster.GroupInfo("g").Commits["t"][0].Offset; got != 4 {
		t.Errorf("the commit after the cut is %d, want 4", got)
	}
}

func TestASegmentWhoseSyncFailedTakesNoMoreAcknowledgements(t *testing.T) {
	var failing atomic.Bool
	cfg := testConfig(t.TempDir())
	cfg.fsync = func(file *os.File) error {
		if failing.Swap(false) {
			return &fs.PathError{Op: "sync", Path: file.Name(), Err: syscall.EIO}
		}
		return nil
	}
	r := newRigWith(t, cfg)
	r.create("t", time.Hour)
	r.produce("t", 0, "before")
	failing.Store(true)
	acknowledged := func(size int) bool {
		client := r.client(kgo.DisableIdempotentWrite(), kgo.RecordRetries(0))
		return client.ProduceSync(r.ctx, &kgo.Record{Topic: "t", Value: make([]byte, size)}).FirstErr() == nil
	}
	got := []bool{acknowledged(1), acknowledged(1), acknowledged(segmentBytes), acknowledged(1)}
	if want := []bool{false, false, false, true}; !slices.Equal(got, want) {
		t.Errorf("acknowledged %v, want %v", got, want)
	}
}

// BenchmarkSync has 32 senders that share a client, as in the gateway, and each wait for a record of 32 KB.
func BenchmarkSync(b *testing.B) {
	for name, fsync := range map[string]func(*os.File) error{"on": nil, "off": func(*os.File) error { return nil }} {
		b.Run(name, func(b *testing.B) {
			cfg := testConfig(b.TempDir())
			cfg.fsync = fsync
			r := newRigWith(b, cfg)
			_, err := r.admin.CreateTopic(r.ctx, 6, 1, nil, "t")
			check(b, err)
			client := r.client(kgo.DisableIdempotentWrite(), kgo.ProducerLinger(2*time.Millisecond))
			value := make([]byte, 32<<10)
			b.SetBytes(int64(len(value)))
			var before, after syscall.Rusage
			check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &before))
			b.ResetTimer()
			var sent atomic.Int64
			var senders sync.WaitGroup
			for range 32 {
				senders.Go(func() {
					for sent.Add(1) <= int64(b.N) {
						if err := client.ProduceSync(r.ctx, &kgo.Record{Topic: "t", Value: value}).FirstErr(); err != nil {
							b.Error(err)
						}
					}
				})
			}
			senders.Wait()
			check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &after))
			cpu := after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano()
			b.ReportMetric(float64(cpu)/float64(b.N), "cpu-ns/op")
		})
	}
}
