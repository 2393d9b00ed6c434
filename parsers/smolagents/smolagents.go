// Package smolagents reads Hugging Face's smolagents as OpenInference traces it.
package smolagents

import (
	"github.com/synapsee/synapsee/internal/telemetry/event"
	"github.com/synapsee/synapsee/parsers/genai"
	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	scope   = "openinference.instrumentation.smolagents"
	notOurs = parse.Declined("the scope is not that of OpenInference's smolagents instrumentation")

	// finalAnswer is the tool by which an agent answers.
	finalAnswer = "final_answer"
)

// Parser corrects what the generic parser reads.
type Parser struct{ genai.Parser }

func (Parser) Name() string { return "smolagents" }

func (p Parser) Parse(e *event.Event, out *pb.Facts) error {
	if e.Scope != scope {
		return notOurs
	}
	if err := p.Parser.Parse(e, out); err != nil {
		return err
	}
	switch {
	case out.Run.GetTentative() && out.Label != "":
		out.Run.Agent, out.Run.Tentative, out.Label = out.Label, false, ""
	case out.Tool.GetName() == finalAnswer && !out.Failed:
		out.Tool, out.Noise = nil, true
	}
	return nil
}
