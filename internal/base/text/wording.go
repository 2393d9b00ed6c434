package text

import (
	"fmt"
	"strings"
)

// Counted gives a number with its noun, as in "1 call" and "2 calls".
func Counted[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Folded is the same for texts that differ only in case and spacing.
func Folded(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }
