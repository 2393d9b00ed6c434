package record

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Stake is the money and time that a fault cost. What is not known is left out.
type Stake struct {
	CostUSD    *float64 `json:"cost_usd,omitempty" doc:"Left out if no price is known."`
	Tokens     int64    `json:"tokens,omitempty"`
	DurationMS int64    `json:"duration_ms,omitempty"`
}

// Add adds another stake.
func (s *Stake) Add(other Stake) {
	s.Tokens += other.Tokens
	s.DurationMS += other.DurationMS
	if other.CostUSD == nil {
		return
	}
	sum := *other.CostUSD
	if s.CostUSD != nil {
		sum += *s.CostUSD
	}
	s.CostUSD = new(math.Round(sum*1e9) / 1e9)
}

// String gives the stake as people read it, or "" for none.
func (s *Stake) String() string {
	if s == nil {
		return ""
	}
	var parts []string
	if s.CostUSD != nil {
		parts = append(parts, Dollars(*s.CostUSD))
	} else if s.Tokens > 0 {
		parts = append(parts, fmt.Sprint(s.Tokens, " tokens"))
	}
	if s.DurationMS > 0 {
		parts = append(parts, Lasting(s.DurationMS))
	}
	return strings.Join(parts, ", ")
}

// Dollars writes a sum out, with more digits for a small one.
func Dollars(usd float64) string {
	switch {
	case usd >= 0.1 || usd == 0:
		return fmt.Sprintf("$%.2f", usd)
	case usd < 0.0001:
		return "under $0.0001"
	}
	return fmt.Sprintf("$%.4f", usd)
}

// Lasting writes some milliseconds out, in whole seconds from ten.
func Lasting(milliseconds int64) string {
	d := time.Duration(milliseconds) * time.Millisecond
	if d >= 10*time.Second {
		d = d.Round(time.Second)
	}
	return d.String()
}
