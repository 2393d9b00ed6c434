package parse

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

// ReportedError gives the error of a tool's result that reports one, although its span may not.
func ReportedError(result string) (message string, failed bool) {
	result = strings.TrimSpace(result)
	if !strings.HasPrefix(result, "{") || !strings.HasSuffix(result, "}") {
		return errorInText(result)
	}
	if message, failed := mcpError(result); failed {
		return message, true
	}
	if len(result) > 4096 {
		return "", false
	}
	object := gjson.Parse(result)
	// Text, wrapped for a runtime that wants an object.
	if wrapped := object.Get("result"); wrapped.Type == gjson.String && len(object.Map()) == 1 {
		return errorInText(wrapped.Str)
	}
	return errorInObject(object)
}

// mcpError reads MCP's CallToolResult, which may be of any size. Its flag is near one of its ends.
func mcpError(result string) (message string, failed bool) {
	const near = 128
	flagged := func(text string) bool {
		return strings.Contains(text, `"isError"`) || strings.Contains(text, `"is_error"`)
	}
	if !flagged(result[max(0, len(result)-near):]) && !flagged(result[:min(near, len(result))]) {
		return "", false
	}
	object := gjson.Parse(result)
	if Field(object, "isError", "is_error").Type != gjson.True || !object.Get("content").IsArray() {
		return "", false
	}
	return cmp.Or(object.Get(`content.#(type=="text").text`).Str, result), true
}

var errorPrefixes = []string{
	"error:", "error -", "error executing ", "error in ", "error while ", "failed to ", "failed:", "exception:",
	"traceback (most recent call last)", "fatal:",
}

func errorInText(text string) (message string, failed bool) {
	for _, prefix := range errorPrefixes {
		if len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
			return text, true
		}
	}
	// The repr of MCP's CallToolResult in Python.
	if strings.HasPrefix(text, "meta=") || strings.HasPrefix(text, "CallToolResult(") {
		tail := text[max(0, len(text)-128):]
		if strings.Contains(tail, " isError=True") || strings.Contains(tail, " is_error=True") {
			return text, true
		}
	}
	return "", false
}

// errorInObject takes a status for the call's own only in a small object: a larger one describes something that failed.
func errorInObject(object gjson.Result) (message string, failed bool) {
	others := 0
	object.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "error", "error_message", "errorMessage":
			if value.Type == gjson.String && value.Str != "" || value.Type == gjson.True ||
				value.IsObject() && len(value.Raw) > 2 {
				failed, message = true, cmp.Or(value.Get("message").Str, value.Str, message)
			}
		case "status":
			failed = failed || strings.EqualFold(value.Str, "error")
		case "success", "ok":
			failed = failed || value.Type == gjson.False
		case "is_error", "isError":
			failed = failed || value.Type == gjson.True
		case "message", "reason", "detail":
			message = cmp.Or(message, value.Str)
		default:
			others++
		}
		return true
	})
	return cmp.Or(message, object.Raw), failed && others <= 2
}
