package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/synapsee/synapsee/internal/run/resolve"
	"github.com/synapsee/synapsee/internal/telemetry/event"
)

// codec writes or reads the column summary. One walk serves both ways, so the two cannot drift apart.
// The form is stored, so it can only grow at its end.
type codec struct {
	data    []byte
	reading bool
	err     error
}

// ErrMalformedSummary is about one stored row, so trying again does not help.
var ErrMalformedSummary = errors.New("a unit's summary is malformed")

// summary leaves out the session and the traces, which their own columns give.
func (c *codec) summary(s *resolve.Summary) {
	c.flag(&s.Placeholder)
	c.flag(&s.Active)
	c.texts(&s.Runtime, &s.Service, &s.User, &s.Environment, &s.Build, &s.Composition)
	c.attributes(&s.Attributes)
	c.numbers(&s.Start, &s.Events)
	c.offset(&s.End, s.Start)
	list(c, &s.HiddenBy, func(setting *string) { c.texts(setting) })
	hour := s.Start / 3600e9 * 3600
	tally := func(a *resolve.Agent, t *resolve.Tally) {
		c.texts(&a.Service, &a.Name)
		c.offset(&t.Hour, hour)
		c.numbers(&t.Count, &t.Failures)
		list(c, &t.Latency, func(l *resolve.LatencyCount) {
			bucket := int64(l.Bucket)
			c.numbers(&bucket, &l.Count)
			if c.reading {
				l.Bucket = uint16(bucket)
			}
		})
	}
	list(c, &s.Agents, func(a *resolve.AgentUse) { tally(&a.Agent, &a.Tally) })
	list(c, &s.Models, func(m *resolve.ModelUse) {
		c.texts(&m.Model)
		c.flag(&m.Costed)
		tally(&m.Agent, &m.Tally)
		c.numbers(&m.Tokens.Fresh, &m.Tokens.CacheRead, &m.Tokens.CacheWrite, &m.Tokens.Output, &m.Tokens.Reasoning,
			&m.CostNanoUSD, &m.Above)
	})
	list(c, &s.Tools, func(t *resolve.ToolUse) {
		c.texts(&t.Tool)
		tally(&t.Agent, &t.Tally)
	})
	list(c, &s.Delegations, func(d *resolve.DelegationUse) {
		c.texts(&d.From.Service, &d.From.Name, &d.To.Service, &d.To.Name)
		c.numbers(&d.Count)
	})
	list(c, &s.Claims, func(claim *resolve.Claim) {
		c.texts(&claim.Topic, &claim.Parser)
		c.numbers(&claim.Events)
	})
	if !c.reading || len(c.data) > 0 { // the first release ended here
		c.numbers(&s.Evaluated, &s.Crashes)
		c.flag(&s.OnlyEvaluation)
		for i := range s.Models {
			m := &s.Models[i]
			c.texts((*string)(&m.Rate))
			c.numbers(&m.Special.CacheWriteHour,
				&m.Special.AudioFresh, &m.Special.AudioCacheRead, &m.Special.AudioOutput)
		}
		c.numbers(&s.Operations.Retrievals, &s.Operations.FailedRetrievals, &s.Operations.FailedGuardrails)
		c.unread(&s.Unread)
		c.texts(&s.LibraryVersion)
	}
	if !c.reading || len(c.data) > 0 {
		c.numbers((*int64)(&s.History))
	}
}

func (c *codec) unread(u *resolve.Unread) {
	c.numbers(&u.Events)
	if u.Events == 0 {
		return
	}
	holds, id, trace := int64(u.Holds), int64(u.Event), string(u.Trace[:])
	c.numbers(&holds, &id)
	c.texts(&trace)
	if c.reading {
		u.Holds, u.Event, u.Trace = uint32(holds), event.SpanID(id), event.TraceIDOf([]byte(trace))
	}
}

// extent leaves out what a row of calls has columns for.
func (c *codec) extent(x *resolve.Extent) {
	c.numbers(&x.Events, &x.Errors)
	list(c, &x.Agents, func(agent *string) { c.texts(agent) })
	list(c, &x.Traces, func(id *event.TraceID) {
		text := "" // most are the row's own
		if *id != x.TraceID && !c.reading {
			text = string(id[:])
		}
		c.texts(&text)
		if c.reading {
			*id = cmp.Or(event.TraceIDOf([]byte(text)), x.TraceID)
		}
	})
}

func (c *codec) numbers(numbers ...*int64) {
	for _, n := range numbers {
		if !c.reading {
			c.data = binary.AppendVarint(c.data, *n)
		} else if value, size := binary.Varint(c.data); size > 0 {
			*n, c.data = value, c.data[size:]
		} else {
			c.err = ErrMalformedSummary
		}
	}
}

// offset is for a number that lies close to one that is known.
func (c *codec) offset(n *int64, base int64) {
	difference := *n - base
	c.numbers(&difference)
	if c.reading {
		*n = base + difference
	}
}

// length is that of something that follows, and takes at least a byte for each of its parts.
func (c *codec) length(written int) int {
	n := int64(written)
	c.numbers(&n)
	if c.reading && (n < 0 || n > int64(len(c.data))) {
		c.err, n = ErrMalformedSummary, 0
	}
	return int(n)
}

func (c *codec) flag(set *bool) {
	var n int64
	if *set {
		n = 1
	}
	c.numbers(&n)
	if c.reading {
		*set = n == 1
	}
}

func (c *codec) texts(texts ...*string) {
	for _, text := range texts {
		if n := c.length(len(*text)); c.reading {
			*text, c.data = string(c.data[:n]), c.data[n:]
		} else {
			c.data = append(c.data, *text...)
		}
	}
}

func (c *codec) attributes(attributes *map[string]string) {
	keys := slices.Sorted(maps.Keys(*attributes))
	if c.reading {
		*attributes = map[string]string{}
	}
	list(c, &keys, func(key *string) {
		value := (*attributes)[*key]
		c.texts(key, &value)
		if c.reading {
			(*attributes)[*key] = value
		}
	})
}

func list[T any](c *codec, items *[]T, each func(*T)) {
	if n := c.length(len(*items)); c.reading && n > 0 {
		*items = make([]T, n)
	}
	for i := range *items {
		each(&(*items)[i])
	}
}
