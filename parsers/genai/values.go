package genai

import (
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/parsers/parse"
)

// Instrumentations that wrap a function keep its arguments and its return value whole. These find the text in them.

// repr matches how Python prints an object, as in StopEvent(result=...) or <module.Class object at 0x...>.
var repr = regexp.MustCompile(`^(?:[A-Z]\w+\((?:\w+=|\)$)|<[\w.<> ]+ at 0x)`)

func isRepr(value string) bool { return repr.MatchString(value[:min(len(value), 200)]) }

func notRepr(value string) string {
	if isRepr(value) {
		return ""
	}
	return value
}

// argumentsIn takes a tool's arguments out of Python's args and kwargs.
func argumentsIn(value string) string {
	if !strings.Contains(value, `"kwargs"`) {
		return value
	}
	call := gjson.Parse(value)
	for key := range call.Map() {
		if key != "args" && key != "kwargs" && key != "sanitize_inputs_outputs" {
			return value
		}
	}
	switch args, kwargs := call.Get("args").Array(), call.Get("kwargs"); {
	case len(args) == 0 && kwargs.IsObject():
		return kwargs.Raw
	case len(kwargs.Map()) > 0:
		return value
	case len(args) == 1:
		return args[0].String()
	}
	return call.Get("args").Raw
}

// resultIn takes a tool's result out of a JSON string, a list of blocks or LlamaIndex's ToolOutput.
func resultIn(value string) parse.Message {
	switch {
	case strings.HasPrefix(value, `[{"`):
		return parse.Result(gjson.Parse(value))
	case strings.HasPrefix(value, `{"`) && strings.Contains(value, `"raw_input"`):
		if output := gjson.Parse(value); output.Get("tool_name").Exists() && !output.Get("is_error").Bool() {
			return parse.Result(parse.Field(output, "blocks", "content", "raw_output"))
		}
	}
	return parse.Message{Text: parse.Unquote(value)}
}

// requestNames are the names that frameworks give the parameter for what an agent is asked.
var requestNames = []string{
	"task", "user_msg", "user_input", "query", "question", "prompt", "input", "message", "messages", "request",
}

// requestIn finds what an agent was asked among the arguments of its function. Settings and state are no request.
func requestIn(value string) string {
	value = argumentsIn(value)
	arguments := gjson.Parse(value)
	if !arguments.IsObject() || !gjson.Valid(value) {
		return notRepr(value)
	}
	if arguments.Get("role").Exists() {
		return value
	}
	if request := parse.Field(arguments, requestNames...); request.Type == gjson.String || request.IsArray() {
		return notRepr(request.String())
	}
	if first := arguments.Get("args.0"); first.Type == gjson.String {
		return notRepr(first.Str)
	}
	for _, argument := range arguments.Map() {
		if argument.Type == gjson.JSON || isRepr(argument.Str) {
			return ""
		}
	}
	if value == "{}" {
		return ""
	}
	return value
}

// taskIn gives the task that CrewAI's TaskOutput names. The span's input has only the agent's settings.
func taskIn(output string) string {
	if task := gjson.Parse(output); task.IsObject() && task.Get("expected_output").Exists() {
		return task.Get("description").Str
	}
	return ""
}

// answerIn takes an agent's answer out of the outputs of CrewAI and smolagents' RunResult.
func answerIn(value string) string {
	switch output := gjson.Parse(value); {
	case !output.IsObject():
	case output.Get("raw").Type == gjson.String && output.Get("pydantic").Exists():
		return output.Get("raw").Str
	case output.Get("output").Exists() && output.Get("steps").IsArray():
		return output.Get("output").String()
	}
	return notRepr(value)
}
