package parse

import (
	"strings"

	"github.com/synapsee/synapsee/proto/pb"
)

// Usage is what a provider reports of a model call's tokens, and of what they cost.
type Usage struct {
	Input, Output, CacheRead, CacheWrite, Reasoning int64
	// Total, where reported, tells whether cached and reasoning tokens are inside the other counts or beside them.
	Total int64
	// CacheBesideInput says so outright, as Anthropic's own fields need.
	CacheBesideInput bool

	// These are among the counts above: cache writes by how long they last, and audio.
	CacheWriteMinutes, CacheWriteHour       int64
	AudioInput, AudioCacheRead, AudioOutput int64

	ServiceTier string
	// Fast is Anthropic's fast mode, which it reports beside the standard tier.
	Fast     bool
	Regional bool
	CostUSD  float64
}

// maxTokens is far above any real count, and keeps sums from overflowing.
const maxTokens = 1 << 40

// Describe puts the usage into a call.
func (u Usage) Describe(call *pb.ModelCall) *pb.ModelCall {
	call.Tokens = u.Tokens()
	call.Regional = u.Regional
	call.ServiceTier = tierName(u.ServiceTier)
	if u.Fast {
		call.ServiceTier = "fast"
	}
	if u.CostUSD > 0 { // instrumentations write 0 for a model that they have no price for
		call.CostUsd = new(u.CostUSD)
	}
	return call
}

// tierName is empty for the tiers that have the list price.
func tierName(reported string) string {
	name := strings.TrimPrefix(strings.ToLower(reported), "on_demand_") // Vertex AI's traffic type
	switch name {
	case "default", "auto", "standard", "standard_only", "on_demand", "scale", "none", "null", "not_given", "omit":
		return ""
	}
	if strings.HasSuffix(name, "unspecified") || strings.ContainsAny(name, " <") { // or a Python placeholder
		return ""
	}
	return name
}

// Tokens sorts the counts into disjoint buckets. It gives nil if nothing was reported.
func (u Usage) Tokens() *pb.Tokens {
	for _, n := range [...]*int64{
		&u.Input, &u.Output, &u.CacheRead, &u.CacheWrite, &u.Reasoning, &u.Total,
		&u.CacheWriteMinutes, &u.CacheWriteHour, &u.AudioInput, &u.AudioCacheRead, &u.AudioOutput,
	} {
		*n = min(max(*n, 0), maxTokens)
	}
	u.CacheWrite = max(u.CacheWrite, u.CacheWriteMinutes+u.CacheWriteHour)
	if u.Input+u.Output+u.CacheRead+u.CacheWrite+u.Reasoning+u.Total == 0 {
		return nil
	}
	cached, beyond := u.CacheRead+u.CacheWrite, u.Total-u.Input-u.Output
	t := &pb.Tokens{
		Fresh: u.Input, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, Output: u.Output, Reasoning: u.Reasoning,
	}
	if u.CacheBesideInput || cached > u.Input || beyond == cached || beyond == cached+u.Reasoning {
		beyond -= cached
	} else {
		t.Fresh -= cached
	}
	if u.Reasoning > 0 && beyond < u.Reasoning && u.Reasoning <= u.Output {
		t.Output -= u.Reasoning
	} else if u.Reasoning == 0 && u.Output > 0 && u.Input > 0 && beyond > 0 {
		// Providers that count reasoning beside the output have it in the total, even where nothing names it.
		t.Reasoning = beyond
	}
	t.CacheWriteHour = u.CacheWriteHour
	t.AudioCacheRead = min(max(u.AudioCacheRead, u.AudioInput-t.Fresh), t.CacheRead)
	t.AudioFresh = min(max(u.AudioInput-t.AudioCacheRead, 0), t.Fresh)
	t.AudioOutput = min(u.AudioOutput, t.Output)
	return t
}
