package worklog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/text"
)

// A Recall picks memories by what it gives.
type Recall struct {
	Query       string   `query:"q" maxLength:"16000" doc:"Words, of which a memory must have one in some form. Those with the most come first."`
	EpisodeType string   `query:"episode_type"`
	Tags        []string `query:"tag,explode" maxItems:"32" doc:"Tags that it must all have. Repeatable."`
}

func (l Log) memories() shelf[apitypes.Memory] { return shared[apitypes.Memory](l, "memory") }

// Remember saves a memory.
func (l Log) Remember(ctx context.Context, memory apitypes.NewMemory) (apitypes.Memory, error) {
	memory.EpisodeType = strings.ToLower(cmp.Or(memory.EpisodeType, "note"))
	return l.memories().create(ctx, l.memories().newID(), memory)
}

// Forget removes a memory.
func (l Log) Forget(ctx context.Context, id string) (apitypes.Memory, error) {
	return l.memories().remove(ctx, id, "content")
}

// Recall gives the closest first, and of those the newest.
func (l Log) Recall(ctx context.Context, r Recall) ([]apitypes.Memory, error) {
	memories, err := l.memories().list(ctx, 0, "true")
	closeness := map[string]int{}
	memories = slices.DeleteFunc(memories, func(m apitypes.Memory) bool {
		lacks := func(tag string) bool {
			return !slices.ContainsFunc(m.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
		}
		if r.EpisodeType != "" && !strings.EqualFold(m.EpisodeType, r.EpisodeType) || slices.ContainsFunc(r.Tags, lacks) {
			return true
		}
		if r.Query == "" {
			return false
		}
		closeness[m.ID] = text.Overlap(r.Query, m.Content+" "+strings.Join(m.Tags, " "))
		return closeness[m.ID] == 0
	})
	slices.SortStableFunc(memories, func(a, b apitypes.Memory) int { return closeness[b.ID] - closeness[a.ID] })
	return memories, err
}
