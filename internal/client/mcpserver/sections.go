package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/synapsee/synapsee/internal/client/tools"
)

// A section is a titled part of a reply, unless the server failed to give it.
type section struct {
	title string
	write func(context.Context, *tools.Text) error

	text string
	err  error
}

// gather writes the sections side by side.
func gather(ctx context.Context, timeout time.Duration, sections []section) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var writers sync.WaitGroup
	for i := range sections {
		writers.Go(func() {
			var out tools.Text
			sections[i].err = sections[i].write(ctx, &out)
			if sections[i].err == nil {
				sections[i].text = out.String()
			}
		})
	}
	writers.Wait()
}

// missing says which sections failed, and why the first did.
func missing(sections []section) string {
	var titles []string
	var cause error
	for _, s := range sections {
		if s.err != nil {
			titles, cause = append(titles, strings.ToLower(s.title)), cmp.Or(cause, s.err)
		}
	}
	if cause == nil {
		return ""
	}
	return fmt.Sprintf("Unknown: %s, because %v\n", strings.Join(titles, ", "), cause)
}
