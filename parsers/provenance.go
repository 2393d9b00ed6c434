package parsers

import (
	"cmp"
	"slices"

	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/langfuse"
	"github.com/synapsee/synapsee/proto/pb"
)

// Config says what sessions carry besides their user, service, environment and build.
type Config struct {
	SessionAttributes []string `name:"session-attribute" placeholder:"KEY" help:"Also keep this attribute of a resource or an event with its session, to filter and group by. Repeatable."`
}

// The attributes that every session keeps.
var standardAttributes = []string{
	"team", "team.id", "team.name", "department", "cost_center", "repository",
	"vcs.repository.name", "vcs.repository.url.full", "vcs.ref.head.name", "vcs.ref.head.revision",
	SuiteAttribute, CaseAttribute, AttemptAttribute, CountedAttribute,
}

// provenance reads who and where from the attributes that OpenTelemetry defines for every runtime.
type provenance struct {
	keys []string
	// lengths has a bit for the length of each key, so that most attributes are passed over at once.
	lengths uint64

	origin     *event.Origin
	ofResource *pb.Context
	ofLangfuse bool
}

func newProvenance(cfg Config) provenance {
	p := provenance{keys: slices.Concat(standardAttributes, cfg.SessionAttributes)}
	for _, key := range p.keys {
		p.lengths |= 1 << (len(key) % 64)
	}
	return p
}

func (p *provenance) read(e *event.Event, to *pb.Context) {
	if e.Origin != p.origin {
		p.ofLangfuse = langfuse.Concerns(e.Origin)
		p.origin, p.ofResource = e.Origin, &pb.Context{
			Service:     event.Clip(e.Resource.String("service.name")),
			User:        user(e.Resource),
			Environment: event.Clip(e.Resource.String("deployment.environment.name", "deployment.environment")),
			Build:       event.Clip(e.Resource.String("service.version", "vcs.ref.head.revision")),
			Attributes:  p.appendChosen(nil, e.Resource),
		}
	}
	r := p.ofResource
	to.Service, to.Environment, to.Build = r.Service, r.Environment, r.Build
	to.User = cmp.Or(r.User, user(e.Attrs))
	to.Attributes = p.appendChosen(slices.Clip(r.Attributes), e.Attrs)
	if p.ofLangfuse {
		langfuse.Provenance(e, to)
	}
}

func user(attrs event.Attrs) string { return attrs.String("user.email", "enduser.id", "user.id") }

func (p *provenance) appendChosen(chosen []*pb.Attribute, attrs event.Attrs) []*pb.Attribute {
	for _, a := range attrs {
		if p.lengths&(1<<(len(a.Key)%64)) == 0 || !slices.Contains(p.keys, a.Key) || a.Value.IsEmpty() {
			continue
		}
		if !slices.ContainsFunc(chosen, func(held *pb.Attribute) bool { return held.Key == a.Key }) {
			chosen = append(chosen, &pb.Attribute{Key: a.Key, Value: event.Clip(a.Value.String())})
		}
	}
	return chosen
}
