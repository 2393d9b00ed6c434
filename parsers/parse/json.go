package parse

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// Field gives the first of the paths that the JSON has and that is not null.
func Field(json gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if found := json.Get(path); found.Type != gjson.Null {
			return found
		}
	}
	return gjson.Result{}
}

// Last gives the last item of a list, or nothing.
func Last(list gjson.Result) (last gjson.Result) {
	if list.IsArray() {
		list.ForEach(func(_, item gjson.Result) bool {
			last = item
			return true
		})
	}
	return last
}

// Text gives the text of a message's content, which providers write as a string or as a list of parts.
func Text(content gjson.Result) string {
	if !content.IsArray() {
		return content.String()
	}
	var texts []string
	for _, part := range content.Array() {
		if part.Type == gjson.String {
			texts = append(texts, part.Str)
		} else if text := part.Get("text").String(); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// DeclaredTool reads a tool definition in the form of OpenAI, Anthropic, Gemini or the GenAI conventions.
func DeclaredTool(definition gjson.Result) Tool {
	if function := definition.Get("function"); function.IsObject() {
		definition = function
	}
	return Tool{
		Name:        cmp.Or(definition.Get("name").String(), definition.Get("type").String()),
		Description: definition.Get("description").String(),
		Parameters: Field(definition, "parameters", "input_schema", "inputSchema", "parametersJsonSchema",
			"parameters_json_schema").Raw,
	}
}

// DeclaredTools reads a list of tool definitions.
func DeclaredTools(definitions gjson.Result) (tools []Tool) {
	for _, definition := range definitions.Array() {
		if tool := DeclaredTool(definition); tool.Name != "" {
			tools = append(tools, tool)
		}
	}
	return tools
}
