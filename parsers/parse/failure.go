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
