package langgraph

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/parsers/parse"
	"github.com/synapsee/synapsee/proto/pb"
)

const (
	handoffPrefix = "transfer_to_"
	returnPrefix  = "transfer_back_to_"
)

// parseTool tells a tool call from a handoff, which is a tool that returns a Command with a goto.
func parseTool(name, output string, out *pb.Facts) {
	var result gjson.Result
	var targets []string
	if name == "" || strings.Contains(output, `"goto"`) || strings.Contains(output, `"error"`) {
		result = toolResult(output)
		targets = targetsOf(result.Get("goto"))
		out.Failed = out.Failed || result.Get("status").Str == "error" && result.Get("tool_call_id").Exists()
	}
	if name == "" {
		name = nameFromResult(result, targets, out)
	}
	kind := pb.Message_DELEGATION
	to, certain := strings.CutPrefix(name, handoffPrefix)
	if back, returns := strings.CutPrefix(name, returnPrefix); returns {
		kind, to, certain = pb.Message_REPLY, back, true
	}
	// The tool's name has the target only in a normalised form, and transfer_to_account may be an ordinary tool.
	if len(targets) == 0 && certain {
		targets, certain = []string{to}, strings.Contains(output, "Command(")
	}
	certain = certain || result.Get("graph").Str == "__parent__"
	if len(targets) > 0 && !out.Failed {
		out.Message = &pb.Message{Kind: kind, To: targets, Tentative: !certain}
	}
	if out.Message == nil || !certain {
		out.Tool = &pb.ToolCall{Name: name}
	}
}

// toolResult unwraps what a tool returned: a ToolMessage's fields, a Command, or a plain value.
func toolResult(output string) gjson.Result {
	result := gjson.Parse(output)
	if !result.IsObject() {
		return gjson.Result{Type: gjson.String, Str: output}
	}
	if inner := result.Get("output"); inner.Exists() {
		result = inner
	}
	return fieldsOf(result)
}

// targetsOf reads a goto: a name, a Send, or a list of either.
func targetsOf(goTo gjson.Result) (targets []string) {
	for _, target := range goTo.Array() {
		if name := cmp.Or(target.Str, target.Get("node").Str); name != "" && name != "__end__" {
			targets = append(targets, name)
		}
	}
	return targets
}

// nameFromResult finds a tool's name in its own message, and a handoff's sender in the one before.
func nameFromResult(result gjson.Result, targets []string, out *pb.Facts) string {
	name := result.Get("name").Str
	if len(targets) == 0 {
		return name
	}
	for _, message := range slices.Backward(result.Get("update.messages").Array()) {
		switch m := readMessage(message); m.Role {
		case parse.RoleTool:
			name = cmp.Or(name, m.Name)
		case parse.RoleAssistant:
			if out.Run == nil && m.Name != "" {
				out.Run = &pb.Run{Agent: m.Name}
			}
			return name
		}
	}
	return name
}
