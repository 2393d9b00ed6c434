package worklog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/terms"
)

// NewMemory is something worth knowing next time.
type NewMemory struct {
	EpisodeType string   `json:"episode_type,omitempty" maxLength:"64" doc:"Such as decision, failure or pattern. A note unless given."`
	Content     string   `json:"content" minLength:"1" maxLength:"16000" pattern:"\\S" patternDescription:"some text"`
	Tags        []string `json:"tags,omitempty" maxItems:"32"`
}

// Memory is a saved NewMemory.
type Memory struct {
	Stamp
	NewMemory
}

// A Recall picks memories by what it gives.
type Recall struct {
	Query       string   `query:"q" maxLength:"16000" doc:"Words, of which a memory must have one in some form. Those with the most come first."`
	EpisodeType string   `query:"episode_type"`
	Tags        []string `query:"tag,explode" maxItems:"32" doc:"Tags that it must all have. Repeatable."`
}

func (l Log) memories() shelf[Memory] { return shared[Memory](l, "memory") }

// Remember saves a memory.
func (l Log) Remember(ctx context.Context, memory NewMemory) (Memory, error) {
	memory.EpisodeType = strings.ToLower(cmp.Or(memory.EpisodeType, "note"))
	return l.memories().create(ctx, l.memories().newID(), memory)
}

// Forget removes a memory.
func (l Log) Forget(ctx context.Context, id string) (Memory, error) {
	return l.memories().remove(ctx, id, "content")
}

// Recall gives the closest first, and of those the newest.
func (l Log) Recall(ctx context.Context, r Recall) ([]Memory, error) {
	memories, err := l.memories().list(ctx, 0, "true")
	closeness := map[string]int{}
	memories = slices.DeleteFunc(memories, func(m Memory) bool {
		lacks := func(tag string) bool {
			return !slices.ContainsFunc(m.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
		}
		if r.EpisodeType != "" && !strings.EqualFold(m.EpisodeType, r.EpisodeType) || slices.ContainsFunc(r.Tags, lacks) {
			return true
		}
		if r.Query == "" {
			return false
		}
		closeness[m.ID] = terms.Overlap(r.Query, m.Content+" "+strings.Join(m.Tags, " "))
		return closeness[m.ID] == 0
	})
	slices.SortStableFunc(memories, func(a, b Memory) int { return closeness[b.ID] - closeness[a.ID] })
	return memories, err
}
