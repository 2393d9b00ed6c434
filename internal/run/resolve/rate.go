package resolve

import (
	"cmp"
	"strings"

	"github.com/synapsee/synapsee/proto/pb"
)

// Rate is what the price of a call's tokens depends on, besides the model asked for and the size of the prompt.
// It is a string so that calls can be sorted, stored and grouped by it. The empty one says nothing.
type Rate string

// Terms are the parts of a Rate.
type Terms struct {
	// AnsweredBy is the model that the response names, if that is not the one asked for.
	AnsweredBy  string
	Provider    string
	ServiceTier string
	Regional    bool
	// Summed says that the tokens are those of several calls, so the size of a prompt is not known.
	Summed bool
}

// Rate gives the stored form: a line each for the flags, the tier, the provider and the model.
func (t Terms) Rate() Rate {
	if t == (Terms{}) {
		return ""
	}
	flags := ""
	if t.Regional {
		flags = "r"
	}
	if t.Summed {
		flags += "s"
	}
	oneLine := func(s string) string { return strings.ReplaceAll(s, "\n", " ") }
	return Rate(flags + "\n" + oneLine(t.ServiceTier) + "\n" + oneLine(t.Provider) + "\n" + t.AnsweredBy)
}

// Terms takes a Rate apart.
func (r Rate) Terms() (t Terms) {
	flags, rest, _ := strings.Cut(string(r), "\n")
	t.Regional = strings.Contains(flags, "r")
	t.Summed = strings.Contains(flags, "s")
	t.ServiceTier, rest, _ = strings.Cut(rest, "\n")
	t.Provider, t.AnsweredBy, _ = strings.Cut(rest, "\n")
	return t
}

// SpecialTokens are those among a call's Tokens that have prices of their own.
type SpecialTokens struct {
	// CacheWriteHour are cache writes that last an hour.
	CacheWriteHour                          int64
	AudioFresh, AudioCacheRead, AudioOutput int64
}

// Add adds other to s.
func (s *SpecialTokens) Add(other SpecialTokens) {
	s.CacheWriteHour += other.CacheWriteHour
	s.AudioFresh += other.AudioFresh
	s.AudioCacheRead += other.AudioCacheRead
	s.AudioOutput += other.AudioOutput
}

// take keeps the most that any report of a call states, within the call's tokens.
func (s *SpecialTokens) take(report *pb.Tokens, within Tokens) {
	s.CacheWriteHour = max(s.CacheWriteHour, min(report.GetCacheWriteHour(), within.CacheWrite))
	s.AudioFresh = max(s.AudioFresh, min(report.GetAudioFresh(), within.Fresh))
	s.AudioCacheRead = max(s.AudioCacheRead, min(report.GetAudioCacheRead(), within.CacheRead))
	s.AudioOutput = max(s.AudioOutput, min(report.GetAudioOutput(), within.Output))
}

// rate joins what the reports say of a call of a model. One that has a cost of its own needs none.
func (c *call) rate(m *ModelCall) (Rate, SpecialTokens) {
	var special SpecialTokens
	if m.CostUSD != nil {
		return "", special
	}
	terms := Terms{Summed: m.Summed}
	for _, n := range c.nodes {
		terms.AnsweredBy = cmp.Or(terms.AnsweredBy, n.Model.AnsweredBy)
		terms.Provider = cmp.Or(terms.Provider, n.Model.Provider)
		terms.ServiceTier = cmp.Or(terms.ServiceTier, n.Model.ServiceTier)
		terms.Regional = terms.Regional || n.Model.Regional
		special.take(n.Model.Tokens, m.Tokens)
	}
	if terms.AnsweredBy == m.Model {
		terms.AnsweredBy = ""
	}
	return terms.Rate(), special
}
