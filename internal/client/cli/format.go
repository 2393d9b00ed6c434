package cli

import (
	"fmt"
	"time"

	"github.com/synapsee/synapsee/internal/run/pricing"
)

const timeLayout = "2006-01-02 15:04"

func formatTime(t time.Time) string { return t.Local().Format(timeLayout) }

func formatDuration(milliseconds float64) string {
	return (time.Duration(milliseconds) * time.Millisecond).String()
}

func formatCost(c pricing.Cost) string {
	switch {
	case c.USD == nil:
		return "unknown"
	case c.Unpriced > 0:
		return fmt.Sprintf("$%.4f+", *c.USD)
	}
	return fmt.Sprintf("$%.4f", *c.USD)
}
