// Package ways times every way into a running Synapsee: routes, commands, MCP tools and dashboard views.
//
// Each is a line of a script, in which {name} stands for a value of the round's subject or one that an earlier line kept.
// A way that fails, or that the product has and no script does, is an error.
package ways

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Server is a stack to time, whose keys are in force.
type Server struct {
	URL, Key string
	// Binary, DataDir and Source are its executable, its data folder and the root of its source tree.
	Binary, DataDir, Source string
}

// Subject holds what one round asks about, such as its "session" and "trace".
type Subject map[string]string

// Way is one line of a script.
type Way struct {
	// Covers is the operation, command, tool or page that it stands for.
	Covers string
	// Call is a request with its body, a command line, a tool's arguments or a page's address.
	Call string
	// Target is the most that its median should take on a large store, or 0.
	Target time.Duration
	// ByID marks a read that should not slow down as the store grows.
	ByID bool
	// Once marks what takes seconds by design, or leaves work behind that would slow the others.
	Once bool

	keep map[string]string // value's name to its path in the answer
	// wants is a path that the answer must have, so that an empty answer is not taken for a quick one.
	wants string
}

type option func(*Way)

func way(covers, call string, options ...option) *Way {
	w := &Way{Covers: covers, Call: call, keep: map[string]string{}}
	for _, apply := range options {
		apply(w)
	}
	return w
}

func keeps(name, path string) option { return func(w *Way) { w.keep[name] = path } }
func wants(path string) option       { return func(w *Way) { w.wants = path } }
func within(ms time.Duration) option { return func(w *Way) { w.Target = ms * time.Millisecond } }
func byID(w *Way)                    { w.ByID = true }
func once(w *Way)                    { w.Once = true }

// Script is the ways of one interface.
type Script struct {
	Name string
	Ways []*Way
	// Untimed gives the reason for each way that is left out.
	Untimed map[string]string
	open    func(context.Context, Server) (caller, error)
}

// A caller speaks one interface.
type caller interface {
	// offered lists the ways that the product has.
	offered(context.Context) ([]string, error)
	call(ctx context.Context, w *Way, values Subject) (answer []byte, took time.Duration, err error)
	close() error
}

// Scripts lists them all.
var Scripts = []*Script{routes, commands, tools, views}

// Timings holds each way's milliseconds, one figure a round.
type Timings map[*Way][]float64

// Time plays the script once for each subject, passing over the ways that picked declines unless others need what they keep.
func (s *Script) Time(ctx context.Context, server Server, subjects []Subject, picked func(*Way) bool) (timings Timings, err error) {
	c, err := s.open(ctx, server)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Name, err)
	}
	defer c.close() //nolint:errcheck // the figures are in
	if err := s.checkCovers(ctx, c); err != nil {
		return nil, err
	}
	timings = Timings{}
	for _, subject := range subjects {
		values := maps.Clone(subject)
		for _, w := range s.Ways {
			if !picked(w) && len(w.keep) == 0 {
				continue
			}
			took, err := w.play(ctx, c, values)
			if err != nil {
				return nil, fmt.Errorf("%s: %s: %w", s.Name, values.fill(w.Call, plain), err)
			}
			if picked(w) {
				timings[w] = append(timings[w], float64(took)/float64(time.Millisecond))
			}
		}
	}
	return timings, nil
}

func (w *Way) play(ctx context.Context, c caller, values Subject) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	values["now"] = time.Now().UTC().Format(time.RFC3339)
	answer, took, err := c.call(ctx, w, values)
	if err != nil {
		return 0, err
	}
	for name, path := range w.keep {
		if values[name] = gjson.GetBytes(answer, path).String(); values[name] == "" {
			return 0, fmt.Errorf("no %s in %.300s", path, answer)
		}
	}
	if w.wants != "" && !gjson.GetBytes(answer, w.wants).Exists() {
		return 0, fmt.Errorf("no %s in %.300s", w.wants, answer)
	}
	return took, nil
}

func (s *Script) checkCovers(ctx context.Context, c caller) error {
	offered, err := c.offered(ctx)
	if err != nil || len(offered) == 0 {
		return fmt.Errorf("list the %s: found %d: %w", s.Name, len(offered), err)
	}
	covered := map[string]bool{}
	for _, w := range s.Ways {
		covered[w.Covers] = true
	}
	var missing []string
	for _, name := range offered {
		if !covered[name] && s.Untimed[name] == "" {
			missing = append(missing, name)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("package ways does not time these %s: %s", s.Name, strings.Join(missing, ", "))
	}
	return nil
}

var placeholder = regexp.MustCompile(`\{[a-z_]+\}`)

func plain(value string) string { return value }

func (values Subject) fill(text string, escape func(string) string) string {
	return placeholder.ReplaceAllStringFunc(text, func(name string) string { return escape(values[name[1:len(name)-1]]) })
}
