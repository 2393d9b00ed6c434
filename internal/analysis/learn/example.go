// Package learn tells failed runs from passed ones, by what a service's own labelled runs had in common.
//
// It knows no language and no application. It does no I/O, and the same examples always give the same model.
package learn

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/base/text"
	"github.com/synapsee/synapsee/internal/run/conversation"
	"github.com/synapsee/synapsee/parsers/parse"
)

// Version changes whenever the same run could give another Example.
const Version = 1

// Example is what a model sees of a run.
type Example struct {
	// Terms are hashes in rising order, each with its part of the run in the top bits and its count in the lowest.
	Terms []uint32
	// Sizes are the logarithms of some counts, that of the steps first.
	Sizes []float32
	// Calls are the distinct calls in rising order: a hash of the tool above one of the arguments.
	Calls []uint64
}

// A part is a kind of term. Each weighs the same, however many terms it has.
type part uint32

const (
	requests part = iota
	replies
	arguments
	results
	structure
	lastRequest
	lastReply
	lastResult
	// setup is the models and the system prompts.
	setup
	parts
)

const (
	partShift, countBits = 28, 3
	maxCount             = 1<<countBits - 1
	// maxTerms is for each part. Those with the lowest hashes are kept, so that long runs keep the same ones.
	maxTerms = 512
	// edgeBytes is how much is read at either end of a long text.
	edgeBytes = 1500
	// A longer value of an argument is prose, which never recurs whole.
	maxValueBytes = 64
	maxCalls      = 256
	// efforts is how many of the Sizes measure the work, from the first on.
	efforts = 7
)

func idOf(term uint32) uint32    { return term >> countBits }
func countOf(term uint32) uint32 { return term & maxCount }

// bag counts the terms of each part.
type bag [parts]map[uint32]uint32

func (b *bag) add(p part, hash uint64) {
	if b[p] == nil {
		b[p] = map[uint32]uint32{}
	}
	b[p][uint32(p)<<partShift|uint32(hash>>(64-partShift))&^maxCount]++
}

func (b *bag) addFact(words ...string) {
	b.add(structure, xxh3.HashString(strings.Join(words, "\x00")))
}

// addText adds words, and with pairs each two in a row. A long word outside ASCII may be a whole phrase of a script
// without spaces, so it is added in pieces of three characters.
func (b *bag) addText(p part, body string, pairs bool) {
	if len(body) > 2*edgeBytes {
		body = body[:edgeBytes] + " " + body[len(body)-edgeBytes:]
	}
	var previous uint64
	for word := range text.SplitWords(body) {
		word = strings.ToLower(word)
		hash := xxh3.HashString(word)
		b.add(p, hash)
		length := utf8.RuneCountInString(word)
		if previous != 0 && (pairs || length == 1 && len(word) > 1) {
			b.add(p, xxh3.HashStringSeed(word, previous))
		}
		previous = hash
		if length < len(word) && length > 4 {
			runes := []rune(word)
			for i := range length - 2 {
				b.add(p, xxh3.HashString(string(runes[i:i+3])))
			}
		}
	}
}

func (b *bag) terms() (all []uint32) {
	for _, counts := range b {
		terms := slices.Sorted(maps.Keys(counts))
		for _, term := range terms[:min(len(terms), maxTerms)] {
			all = append(all, term|min(counts[term], maxCount))
		}
	}
	return all
}

// ownSteps leaves out an evaluator's work, which would give the label away.
func ownSteps(c *conversation.Conversation) []*conversation.Step {
	return slices.DeleteFunc(slices.Clone(c.Steps), func(s *conversation.Step) bool { return s.Span.Evaluates })
}

// ExampleOf takes a Conversation that has been read.
func ExampleOf(c *conversation.Conversation) Example {
	var b bag
	var asked, said, returned string
	var turns, calls, failures, repeats, written, read int
	for _, r := range c.Requests {
		if !r.Step.Span.Evaluates {
			turns++
			asked = r.Text.Body
			b.addText(requests, asked, false)
		}
	}
	steps, made, previous := ownSteps(c), map[uint64]bool{}, ""
	prompts := map[*conversation.Message]bool{}
	for _, s := range steps {
		if s.Failed {
			failures++
			b.addFact("failed", strconv.Itoa(int(s.Kind)), s.Name)
		}
		if s.Kind == conversation.ModelCall {
			b.addSetup(s, prompts)
		}
		if !s.Said.Empty() {
			said = s.Said.Body
			written += len(said)
			b.addText(replies, said, false)
		}
		if !s.IsCall() {
			continue
		}
		calls++
		call := xxh3.HashString(s.Name)<<32 | xxh3.HashString(s.Arguments.Canonical())>>32
		if made[call] {
			repeats++
			b.addFact("repeated", s.Name)
		}
		made[call] = true
		b.addCall(s, previous)
		previous, returned = s.Name, s.Result.Body
		read += len(returned)
	}
	b.addFact("last", previous)
	b.addText(lastRequest, asked, true)
	b.addText(lastReply, said, true)
	b.addText(lastResult, returned, false)
	e := Example{Terms: b.terms(), Calls: slices.Sorted(maps.Keys(made))}
	e.Calls = e.Calls[:min(len(e.Calls), maxCalls)]
	for _, n := range []int{len(steps), turns, calls, failures, repeats, written, read, len(said), len(asked)} {
		e.Sizes = append(e.Sizes, float32(math.Log1p(float64(n))))
	}
	return e
}

// addSetup takes each system prompt as one term, whose digits do not count: they are mostly the date.
func (b *bag) addSetup(s *conversation.Step, seen map[*conversation.Message]bool) {
	b.add(setup, xxh3.HashString(s.Name))
	if len(s.Prompt) == 0 || s.Prompt[0].Role != parse.RoleSystem || seen[s.Prompt[0]] {
		return
	}
	seen[s.Prompt[0]] = true
	b.add(setup, xxh3.HashString(strings.Join(strings.FieldsFunc(s.Prompt[0].Text.Body, unicode.IsDigit), "")))
}

func (b *bag) addCall(s *conversation.Step, previous string) {
	b.addFact("called", s.Name)
	b.addFact("after", previous, s.Name)
	for _, f := range s.Arguments.Fields() {
		b.addFact("argument", s.Name, f.Key)
		if len(f.Value) <= maxValueBytes {
			b.addFact("argument", s.Name, f.Key, f.Value)
		}
		b.addText(arguments, f.Value, false)
	}
	b.addText(results, s.Result.Body, false)
}

// of gives the terms of one part.
func (e *Example) of(p part) []uint32 {
	from, _ := slices.BinarySearch(e.Terms, uint32(p)<<partShift)
	to, _ := slices.BinarySearch(e.Terms, uint32(p+1)<<partShift)
	return e.Terms[from:to]
}
