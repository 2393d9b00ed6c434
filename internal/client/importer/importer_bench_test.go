package importer_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/client/importer"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// output stands for what a tool prints, within a JSON string.
var output = strings.Repeat(`\tif err := ship(\"Friday\"); err != nil {\n`, 50)

var sampleID = regexp.MustCompile(`\b[0-9a-f]{8}-|(?:req|msg|toolu|call|resp)_\w{5}|ticket-1|00f067aa0ba`)

// BenchmarkImport reads 32 MB of each format, and makes the requests. The samples' texts were cut short, so it gives
// their tools 2 kB of output each.
func BenchmarkImport(b *testing.B) {
	for _, c := range []struct{ format, sample, result string }{
		{"claude-code", "claude-code/subagents/transcripts/*/*.gz", "Fine."},
		{"codex", "codex/commands/transcripts/*/*/*/*.gz", "Ship on Friday."},
		{"langfuse", "langfuse/enriched/observations_v2/*", "timed out"},
		{"chat", "chat.jsonl", "Refunded 12.50"},
	} {
		b.Run(c.format, func(b *testing.B) {
			samples, _ := filepath.Glob("testdata/" + c.sample)
			sample := strings.ReplaceAll(unpacked(b, samples[0]), c.result, output)
			if c.format == "langfuse" { // its prompts are JSON within JSON
				sample = strings.ReplaceAll(unpacked(b, samples[0]), c.result, strings.Repeat("timed out ", 200))
			}
			path, size := repeated(b, sample, 32<<20)
			b.SetBytes(size)
			begun := cpuTime()
			for b.Loop() {
				im := importer.Importer{
					Format: importer.NewFormat(c.format),
					Send:   func(context.Context, otlp.Request) ([]string, error) { return nil, nil },
				}
				found, _ := importer.Find(im.Format, []string{path})
				if err := im.Import(b.Context(), found); err != nil || im.Result().Failures > 0 {
					b.Fatalf("%v %.500q", err, strings.Join(im.Result().Problems, "; "))
				}
			}
			b.ReportMetric(float64(size)*float64(b.N)/1e6/(cpuTime()-begun).Seconds(), "MB/CPU-s")
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.HeapSys)/1e6, "MB-heap")
		})
	}
}

// repeated writes a sample over and over, with other ids each time.
func repeated(b *testing.B, sample string, least int64) (path string, size int64) {
	path = filepath.Join(b.TempDir(), "large.jsonl")
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	pattern := sampleID.ReplaceAllStringFunc(sample, func(id string) string { return id + "\x00" })
	for round := 0; size < least; round++ {
		n, err := file.WriteString(strings.ReplaceAll(pattern, "\x00", fmt.Sprintf("%05x", round)))
		if err != nil {
			b.Fatal(err)
		}
		size += int64(n)
	}
	return path, size
}

func cpuTime() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // it cannot fail for this process
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
