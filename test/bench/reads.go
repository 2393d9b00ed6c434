package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/engine/llm"
	"github.com/synapsee/synapsee/internal/testkit/llmtest"
	"github.com/synapsee/synapsee/test/bench/ways"
	"github.com/synapsee/synapsee/test/load"
)

const (
	smallStore, largeStore = 100_000, 10_000_000
	// readsIngestRate is in events a second: 430 million a day.
	readsIngestRate = 5_000
)

// storeTimings are one store's, idle and under ingest.
type storeTimings struct {
	idle, busy     ways.Timings
	start, deleted time.Duration
}

// reads times every way in, on a small store and a large one.
func (b *bench) reads(ctx context.Context, _ []string) error {
	only, err := regexp.Compile(b.Only)
	if err != nil {
		return err
	}
	// Heart's model and the alerts' receiver answer at once, so that only Synapsee's share is timed.
	scripted := llmtest.Start(func(llm.Request) llmtest.Answer { return llmtest.Answer{Text: "Nothing."} })
	defer scripted.Close()
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer hook.Close()
	env := []string{"SYNAPSEE_MODEL=scripted", "SYNAPSEE_MODEL_PROVIDER=anthropic", "SYNAPSEE_MODEL_URL=" + scripted.URL, "SYNAPSEE_MODEL_KEY=" + llmtest.Key}

	large := cmp.Or(b.Events, largeStore)
	sizes := [2]int{min(smallStore, large), large}
	var timings [2]storeTimings
	for i, events := range sizes {
		if i > 0 && events == sizes[0] {
			timings[i] = timings[0]
			break
		}
		dir, err := b.filledStore(ctx, events)
		if err != nil {
			return err
		}
		err = b.use(ctx, onCopyOf(dir, env...), func(ctx context.Context, s *system) (err error) {
			timings[i], err = b.timeStore(ctx, s, only, hook.URL)
			return err
		})
		if err != nil {
			return err
		}
	}
	printReads(sizes, timings[0], timings[1])
	return nil
}

func (b *bench) timeStore(ctx context.Context, s *system, only *regexp.Regexp, hook string) (t storeTimings, err error) {
	if err := s.settle(ctx); err != nil {
		return t, err
	}
	var talk struct{ ID string }
	if err := s.call(ctx, http.MethodPost, "/talks", map[string]string{"text": "Anything new?"}, &talk); err != nil {
		return t, err
	}
	server, err := b.putKeysInForce(ctx, s)
	if err != nil {
		return t, err
	}
	t.idle, t.busy = ways.Timings{}, ways.Timings{}
	salt := b.Seed << 8
	timeAll := func(into ways.Timings, condition string, once bool) error {
		for i, script := range ways.Scripts {
			picked := func(w *ways.Way) bool {
				return w.Once == once && only.MatchString(script.Name+" "+w.Call+" "+condition)
			}
			if salt++; !slices.ContainsFunc(script.Ways, picked) {
				continue
			}
			rounds := b.Runs
			if once {
				rounds = 1
			} else if i == 0 { // the targets are the routes'
				rounds *= 5
			}
			subjects, err := s.subjects(ctx, rounds, salt, ways.Subject{"hook": hook, "old_talk": talk.ID})
			if err != nil {
				return err
			}
			begun := time.Now()
			timings, err := script.Time(ctx, server, subjects, picked)
			if err != nil {
				return err
			}
			maps.Copy(into, timings)
			fmt.Fprintf(os.Stderr, "%s, %s: %s\n", script.Name, condition, time.Since(begun).Round(time.Second))
		}
		return nil
	}
	for round, once := range []bool{false, true} {
		if err := timeAll(t.idle, "idle", once); err != nil {
			return t, err
		}
		err = b.underIngest(ctx, s, server.Key, uint64(round), func() error { return timeAll(t.busy, "under ingest", once) })
		if err = cmp.Or(err, s.drain(ctx)); err != nil {
			return t, err
		}
	}
	if t.start = s.startedIn; b.Only == "" {
		t.deleted, err = ways.DeleteWorkspace(ctx, server)
	}
	return t, err
}

// putKeysInForce makes the first key, as a server that a team shares would have.
func (b *bench) putKeysInForce(ctx context.Context, s *system) (ways.Server, error) {
	server := ways.Server{URL: s.api, Binary: b.Binary, DataDir: s.data, Source: b.source}
	out, err := server.Command(ctx, "keys", "create", "--role", "admin", "--json").Output()
	if server.Key = gjson.GetBytes(out, "key").Str; err != nil || server.Key == "" {
		return server, fmt.Errorf("make a key: %w", err)
	}
	return server, nil
}

// underIngest sends a steady load for as long as work takes.
func (b *bench) underIngest(ctx context.Context, s *system, key string, round uint64, work func() error) error {
	endless, err := load.New(load.Options{Name: load.Mix, Seed: b.Seed + laterSeed + round, Events: math.MaxInt})
	if err != nil {
		return err
	}
	header := http.Header{}
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
	sending, stop := context.WithCancel(ctx)
	sent := make(chan error, 1)
	go func() {
		sent <- load.HTTP("http://"+s.otlpHTTP, header).Send(sending,
			load.Paced(endless.Requests(), readsIngestRate), inFlight)
	}()
	err = work()
	stop()
	if lost := <-sent; !errors.Is(lost, context.Canceled) {
		err = errors.Join(err, lost)
	}
	return err
}

func printReads(sizes [2]int, small, large storeTimings) {
	median := func(ms sample) string {
		if len(ms) == 0 {
			return "-"
		}
		return number(math.Round(ms.median()*10) / 10)
	}
	fmt.Printf("\nMedian milliseconds on stores of %s and %s events. Bold misses its target.\n", number(float64(sizes[0])), number(float64(sizes[1])))
	for _, script := range ways.Scripts {
		heading(script.Name, "Small", "under ingest", "Large", "under ingest", "Target", "Large to small")
		for _, w := range script.Ways {
			if len(large.idle[w])+len(large.busy[w]) == 0 {
				continue
			}
			cells := []any{"`" + strings.ReplaceAll(w.Call, "|", `\|`) + "`", median(small.idle[w]), median(small.busy[w])}
			for _, ms := range []sample{large.idle[w], large.busy[w]} {
				cells = append(cells, boldIf(w.Target > 0 && len(ms) > 0 && ms.median() > float64(w.Target.Milliseconds()), median(ms)))
			}
			target, growth := "", ""
			if w.Target > 0 {
				target = fmt.Sprint(w.Target.Milliseconds())
			}
			if before, after := sample(small.idle[w]), sample(large.idle[w]); w.ByID && len(after) > 0 {
				growth = boldIf(after.median() > 2*before.median(), ratio(after, before))
			}
			line(append(cells, target, growth)...)
		}
		for _, name := range slices.Sorted(maps.Keys(script.Untimed)) {
			line("`"+name+"`: "+script.Untimed[name], "", "", "", "", "", "")
		}
	}
	heading("Once", "Small", "Large")
	line("`up`, until it is ready", small.start.Milliseconds(), large.start.Milliseconds())
	line("`DELETE /workspace`", small.deleted.Milliseconds(), large.deleted.Milliseconds())
}

func boldIf(missed bool, text string) string {
	if missed {
		return "**" + text + "**"
	}
	return text
}
