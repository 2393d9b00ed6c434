package codeindex

import (
	"cmp"
	"go/build"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/client/syntax"
)

// cpuTime is that of all threads, so it is no less than the wait on an idle machine.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkRepository indexes the folder $CORPUS, or else Go's own net package, and asks about definitions drawn at random.
// With -benchtime 1x, the build includes compiling the parsers.
func BenchmarkRepository(b *testing.B) {
	begun := cpuTime(b)
	var index *Index
	var snapshot *Snapshot
	for b.Loop() {
		index = open(b, cmp.Or(os.Getenv("CORPUS"), filepath.Join(build.Default.GOROOT, "src", "net")))
		snapshot = look(b, index)
	}
	b.ReportMetric((cpuTime(b)-begun).Seconds()/float64(b.N), "cpu-s/build")
	runtime.GC()
	var symbols []*symbol
	broken := 0
	for _, f := range snapshot.files {
		if f.broken {
			broken++
		}
		for _, sym := range f.symbols {
			if sym.Kind == syntax.Function || sym.Kind == syntax.Method || sym.Kind == syntax.Type {
				symbols = append(symbols, sym)
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	var times []time.Duration
	for range 50 {
		name := symbols[random.IntN(len(symbols))].Name
		for _, ask := range []func(*Snapshot){
			func(s *Snapshot) { _, _ = s.Search(name, "") },
			func(s *Snapshot) { _, _ = s.Search(name, "call") },
			func(s *Snapshot) { _, _ = s.Context(Question{Query: name, Debug: true}) },
			func(s *Snapshot) {
				_, _ = s.Context(Question{Query: "fix the error in " + strings.Join(slices.Collect(text.SplitWords(name)), " "), Plain: true, Debug: true})
			},
		} {
			start := cpuTime(b)
			ask(look(b, index))
			times = append(times, cpuTime(b)-start)
		}
	}
	slices.Sort(times)
	b.ReportMetric(float64(snapshot.Identity().Lines), "lines")
	b.ReportMetric(float64(len(snapshot.files)), "files")
	b.ReportMetric(float64(broken), "broken")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "cpu-ms/median-answer")
	b.ReportMetric(times[len(times)-1].Seconds()*1000, "cpu-ms/slowest-answer")
}
