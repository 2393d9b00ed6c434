package parse

import (
	"cmp"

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

// DeclaredTool reads a tool definition in the form of OpenAI, Anthropic, Bedrock, Gemini or the GenAI conventions.
func DeclaredTool(definition gjson.Result) Tool {
	if function := Field(definition, "function", "toolSpec"); function.IsObject() {
		definition = function
	}
	return Tool{
		Name:        cmp.Or(definition.Get("name").String(), definition.Get("type").String()),
		Description: definition.Get("description").String(),
		Parameters: Field(definition, "parameters", "input_schema", "inputSchema.json", "inputSchema",
			"parametersJsonSchema", "parameters_json_schema").Raw,
	}
}

// DeclaredTools reads a list of tool definitions, or of Gemini's groups of them.
func DeclaredTools(definitions gjson.Result) (tools []Tool) {
	for _, definition := range definitions.Array() {
		if tool := DeclaredTool(definition); tool.Name != "" {
			tools = append(tools, tool)
		} else if group := Field(definition, "functionDeclarations", "function_declarations"); group.IsArray() {
			tools = append(tools, DeclaredTools(group)...)
		} else if Field(definition, "googleSearch", "google_search").Exists() {
			tools = append(tools, Tool{Name: "google_search"})
		}
	}
	return tools
}
