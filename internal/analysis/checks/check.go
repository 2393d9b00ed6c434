// Package checks applies a team's own checks to a Conversation: CEL expressions, with no I/O.
//
// A check matches, is clean, or fails. What the telemetry does not hold is never taken for empty, so a check that reads
// it fails. A check that asks a model is only defined here, and package review asks. docs/checks.md has the language.
package checks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"github.com/synapsee/synapsee/internal/analysis/rules"
	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/apitypes/record"
)

const (
	// MaxChecks is how many a workspace or a file may have.
	MaxChecks = 200
	// maxTitle and maxText are in characters.
	maxTitle, maxText = 200, 4000
	defaultSample     = 0.1
)

var validID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

// Check is ready to be applied. It is safe for concurrent use.
type Check struct {
	// Check has its defaults filled in.
	apitypes.Check
	// Version is the same for checks that give the same findings, whatever their words. It is above 0.
	Version int

	// digest stands for all its fields.
	digest     uint64
	expression *expression
	// broken is why a saved check no longer compiles.
	broken error
}

// Mistake says what is wrong with one field of a check or of a rule's setting.
type Mistake struct {
	Field, Message string
	// Line and Column count from 1 within the expression, or are 0. Source is that line.
	Line, Column int
	Source       string
}

func (m *Mistake) Error() string {
	if m.Line == 0 {
		return m.Field + ": " + m.Message
	}
	return fmt.Sprintf("%s:%d:%d: %s\n  %s\n  %s^", m.Field, m.Line, m.Column, m.Message, m.Source,
		strings.Repeat(" ", m.Column-1))
}

func mistake(field, format string, args ...any) error {
	return &Mistake{Field: field, Message: fmt.Sprintf(format, args...)}
}

// Compile fills in a check's defaults and validates it. Its error is a *Mistake.
func Compile(given apitypes.Check) (*Check, error) {
	c := Restore(given)
	if c.broken != nil {
		return nil, c.broken
	}
	return c, nil
}

// Restore is Compile for a check that was saved. Should it no longer compile, it fails on every session.
func Restore(given apitypes.Check) *Check {
	c := &Check{Check: withDefaults(given)}
	meaning := fmt.Sprintf("%q", []string{string(c.Each), string(c.Severity), c.When, c.Ask})
	c.Version = int(xxh3.HashString(meaning)%math.MaxInt32) + 1
	encoded, _ := json.Marshal(c.Check) // only a sample that is no number fails, and that is refused
	c.digest = xxh3.Hash(encoded)
	c.broken = validate(c.Check)
	if c.broken == nil && c.When != "" {
		// Positions count from the start of what was given.
		c.expression, c.broken = compile(c.Each, strings.TrimRightFunc(given.When, unicode.IsSpace))
	}
	return c
}

func withDefaults(c apitypes.Check) apitypes.Check {
	for _, text := range []*string{&c.When, &c.Ask, &c.Why, &c.Fix} {
		*text = strings.TrimSpace(*text)
	}
	c.Title = cmp.Or(strings.Join(strings.Fields(c.Title), " "), c.ID)
	c.Severity = cmp.Or(c.Severity, record.Medium)
	if c.Ask != "" {
		c.Each = cmp.Or(c.Each, apitypes.EachSession)
		c.Sample = cmp.Or(c.Sample, new(defaultSample))
	}
	c.Each = cmp.Or(c.Each, apitypes.EachToolCall)
	return c
}

func validate(c apitypes.Check) error {
	switch {
	case !validID.MatchString(c.ID):
		return mistake("id", "expected 1 to 64 letters, digits, hyphens and underscores, not %.80q", c.ID)
	case c.Severity.Rank() == 0:
		return mistake("severity", "expected low, medium or high, not %.80q", c.Severity)
	case environments[c.Each] == nil:
		return mistake("each", "expected tool_call, model_call or session, not %.80q", c.Each)
	case (c.When == "") == (c.Ask == ""):
		return mistake("when", "give either when, a CEL expression, or ask, a question for the model")
	case c.Sample != nil && c.Ask == "":
		return mistake("sample", "only a check with ask has one: an expression is applied to every session")
	case c.Sample != nil && !(*c.Sample >= 0 && *c.Sample <= 1):
		return mistake("sample", "expected a share from 0 to 1")
	}
	return cmp.Or(
		fits("title", c.Title, maxTitle), fits("service", c.Service, maxText), fits("when", c.When, maxText),
		fits("ask", c.Ask, maxText), fits("why", c.Why, maxText), fits("fix", c.Fix, maxText))
}

func fits(field, text string, limit int) error {
	if utf8.RuneCountInString(text) > limit {
		return mistake(field, "expected at most %d characters", limit)
	}
	return nil
}

// Samples tells whether a session is among those that a question is asked of without a request.
func (c *Check) Samples(session string) bool {
	const whole = 1 << 32
	return c.Sample != nil && float64(xxh3.HashString(c.ID+"\x00"+session)%whole) < *c.Sample*whole
}

// ErrNoRule says that no built-in rule has some id.
var ErrNoRule = errors.New("no such built-in rule")

// ValidateSetting gives ErrNoRule or a *Mistake.
func ValidateSetting(s apitypes.RuleSetting) error {
	if !slices.ContainsFunc(rules.All, func(rule rules.Rule) bool { return rule.ID == s.Rule }) {
		return fmt.Errorf("%w: %.80q", ErrNoRule, s.Rule)
	}
	if s.Severity != apitypes.RuleOff && s.Severity != "default" && record.Severity(s.Severity).Rank() == 0 {
		return mistake("severity", "expected off, default, low, medium or high, not %.80q", s.Severity)
	}
	return fits("service", s.Service, maxText)
}
