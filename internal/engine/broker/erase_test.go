package broker

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// wantOnDisk fails unless the broker's files hold, of the words in all, just those that are wanted.
func (r rig) wantOnDisk(all string, want ...string) {
	r.t.Helper()
	var content []byte
	check(r.t, filepath.WalkDir(r.cfg.Dir, func(path string, _ fs.DirEntry, err error) error {
		raw, _ := os.ReadFile(path) // a folder has none
		content = append(content, raw...)
		return err
	}))
	var got []string
	for word := range strings.FieldsSeq(all) {
		if bytes.Contains(content, []byte(word)) {
			got = append(got, word)
		}
	}
	if strings.Join(got, " ") != strings.Join(want, " ") {
		r.t.Fatalf("the files hold %q, want %q", got, want)
	}
}

func (r rig) wantEnd(topic string, want int64) {
	r.t.Helper()
	if end := r.cluster.PartitionInfo(topic, 0).HighWatermark; end != want {
		r.t.Fatalf("the log ends at %d, want %d", end, want)
	}
}

const secrets = "secret-a secret-b secret-c"

func TestConsumedRecordsLeaveTheFilesAndOffsetsSurvive(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.create("t", time.Hour)
	r.produce("t", 0, strings.Fields(secrets)...)
	r.commit("fast", "t", 3)
	r.commit("slow", "t", 1)
	check(t, r.erase(r.ctx))
	r.wantOnDisk(secrets, "secret-b", "secret-c")
	r.wantAfterTrim("t", "secret-b", "secret-c")

	r = newRig(t, r.crash())
	r.wantAfterTrim("t", "secret-b", "secret-c")
	r.commit("slow", "t", 3)
	check(t, r.erase(r.ctx))
	r.wantOnDisk(secrets)

	for range 2 {
		r = newRig(t, r.crash())
		r.wantEnd("t", 3)
		r.Close()
		r = newRig(t, r.cfg.Dir)
		r.wantEnd("t", 3)
	}
	r.produce("t", 0, "d", "e")
	r = newRig(t, r.crash())
	r.wantEnd("t", 5)
	r.wantAfterTrim("t", "d", "e")
}

func TestACrashWhileErasingLosesNothing(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.create("t", time.Hour)
	r.produce("t", 0, strings.Fields(secrets)...)
	r.commit("g", "t", 2)
	const file = "partitions/t-0/0.dat"
	before, err := os.ReadFile(filepath.Join(r.cfg.Dir, file))
	check(t, err)
	check(t, r.erase(r.ctx))
	for written := 0; written < len(before); written += 19 {
		dir := r.crash()
		torn, err := os.ReadFile(filepath.Join(dir, file))
		check(t, err)
		copy(torn[written:], before[written:])
		check(t, os.WriteFile(filepath.Join(dir, file), torn, 0o600))
		recovered := newRig(t, dir)
		recovered.wantOnDisk(secrets, "secret-c")
		recovered.wantAfterTrim("t", "secret-c")
	}
}

func TestOffsetsAreNotUsedAgainWhenAPowerCutTakesErasedRecords(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.create("t", time.Hour)
	r.produce("t", 0, "a")
	early, err := os.ReadFile(filepath.Join(r.cfg.Dir, "partitions/t-0/0.dat"))
	check(t, err)
	r.produce("t", 0, "b", "c")
	r.commit("g", "t", 3)
	check(t, r.erase(r.ctx))
	dir := r.crash()
	check(t, os.WriteFile(filepath.Join(dir, "partitions/t-0/0.dat"), early, 0o600))

	r = newRig(t, dir)
	r.produce("t", 0, "d")
	r.wantEnd("t", 4)
	newRig(t, r.crash()).wantAfterTrim("t", "d")
}

func TestDeadLettersAreErasedOnlyOnceTheyExpire(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.create("dead", time.Hour)
	r.produce("dead", 2*time.Hour, "secret-a")
	check(t, r.erase(r.ctx))
	r.wantOnDisk(secrets)
	r.produce("dead", 2*time.Hour, "secret-b")
	r.produce("dead", 0, "secret-c")
	r.commit("viewer", "dead", 3)
	check(t, r.erase(r.ctx))
	r.wantOnDisk(secrets, "secret-c")
}

func TestATopicThatIsMadeAnewStartsAfresh(t *testing.T) {
	r := newRig(t, t.TempDir())
	r.create("t", time.Hour)
	r.produce("t", 0, "a", "b")
	r.commit("g", "t", 2)
	check(t, r.erase(r.ctx))
	_, err := r.admin.DeleteTopic(r.ctx, "t")
	check(t, err)
	_, err = r.admin.DeleteGroup(r.ctx, "g")
	check(t, err)
	r.create("t", time.Hour)
	r.produce("t", 0, "c")
	newRig(t, r.crash()).wantAfterTrim("t", "c")
}

func TestAStoppingBrokerErases(t *testing.T) {
	b, err := Start(t.Context(), testConfig(t.TempDir()))
	check(t, err)
	r := rig{b, t, t.Context()}
	r.create("t", time.Hour)
	r.produce("t", 0, "secret-a")
	r.commit("g", "t", 1)
	b.Close()
	r.wantOnDisk(secrets)
}
