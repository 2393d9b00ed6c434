package codeindex

import (
	"cmp"
	"go/build"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/codeindex/syntax"
	"github.com/synapsee/synapsee/internal/terms"
)

// BenchmarkRepository indexes the folder $CORPUS, or else Go's own net package, and asks about definitions drawn at random.
// With -benchtime 1x, the build includes compiling the parsers.
func BenchmarkRepository(b *testing.B) {
	var index *Index
	var snapshot *Snapshot
	for b.Loop() {
		index = open(b, cmp.Or(os.Getenv("CORPUS"), filepath.Join(build.Default.GOROOT, "src", "net")))
		snapshot = look(b, index)
	}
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
				_, _ = s.Context(Question{Query: "fix the error in " + strings.Join(slices.Collect(terms.Words(name)), " "), Plain: true, Debug: true})
			},
		} {
			start := time.Now()
			ask(look(b, index))
			times = append(times, time.Since(start))
		}
	}
	slices.Sort(times)
	b.ReportMetric(float64(snapshot.Identity().Lines), "lines")
	b.ReportMetric(float64(len(snapshot.files)), "files")
	b.ReportMetric(float64(broken), "broken")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "ms/median-answer")
	b.ReportMetric(times[len(times)-1].Seconds()*1000, "ms/slowest-answer")
}
