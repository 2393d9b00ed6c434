package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A sample is one figure from each run.
type sample []float64

func each(results []result, figure func(result) float64) (s sample) {
	for _, r := range results {
		s = append(s, figure(r))
	}
	return s
}

func (s sample) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// percentile is by nearest rank.
func (s sample) percentile(p int) float64 {
	return slices.Sorted(slices.Values(s))[(len(s)*p+99)/100-1]
}

func (s sample) String() string {
	switch len(s) {
	case 0:
		return "-"
	case 1:
		return number(s[0])
	}
	return fmt.Sprintf("%s (%s to %s)", number(s.median()), number(slices.Min(s)), number(slices.Max(s)))
}

func ratio(a, b sample) string {
	if len(a) == 0 || len(b) == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2fx", a.median()/b.median())
}

// number keeps three digits, which is more than the runs agree on.
func number(f float64) string {
	f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', 3, 64), 64)
	text := strconv.FormatFloat(f, 'f', -1, 64)
	for i := len(text) - 3; i > 0 && f >= 1000; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

func sum(parts map[string]float64) (total float64) {
	for _, part := range parts {
		total += part
	}
	return total
}

// breakdown gives the median of each part, times scale.
func breakdown(results []result, parts func(result) map[string]float64, scale float64) string {
	var cells []string
	for _, name := range slices.Sorted(maps.Keys(parts(results[0]))) {
		median := each(results, func(r result) float64 { return parts(r)[name] }).median()
		cells = append(cells, name+" "+number(median*scale))
	}
	return strings.Join(cells, ", ")
}

func cpuPerEvent(results []result) string {
	text := breakdown(results, func(r result) map[string]float64 { return r.cpu }, 1e6/float64(results[0].events))
	if results[0].analysis == 0 {
		return text
	}
	return text + ", then analysis " + number(each(results, func(r result) float64 { return r.analysis * 1e6 / float64(r.events) }).median())
}

func heading(columns ...any) {
	fmt.Println()
	line(columns...)
	fmt.Println(strings.Repeat("|---", len(columns)) + "|")
}

func line(cells ...any) {
	for _, cell := range cells {
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

func costHeading() {
	heading("Load", "Side", "Events a second", "CPU µs per event", "Peak MB", "Bytes on disk per event")
}

func costLine(load string, of *side, results []result) {
	if len(results) == 0 {
		return
	}
	line(load, of.name, each(results, result.perSecond),
		cpuPerEvent(results),
		breakdown(results, func(r result) map[string]float64 { return r.memory }, 1),
		breakdown(results, func(r result) map[string]float64 { return r.disk }, 1))
}
