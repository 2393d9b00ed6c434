package story

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/analysis/english"
)

// reportedError gives the error of a result that reports one, although its span may not.
func reportedError(result *Text) (message string, failed bool) {
	if body := result.Body; result.IsJSON() {
		if body[0] != '{' || len(body) > 4096 {
			return "", false
		}
		if fields := result.Fields(); len(fields) == 1 && fields[0].Key == "result" { // text, wrapped for a runtime that wants an object
			return errorInText(fields[0].Value)
		}
		return errorInObject(gjson.Parse(body))
	}
	return errorInText(result.Body)
}

func errorInText(text string) (message string, failed bool) {
	head := strings.ToLower(english.Head(text, 48))
	for _, prefix := range []string{"error:", "error -", "error executing ", "error in ", "error while ", "failed to ", "failed:", "exception:", "traceback (most recent call last)", "fatal:"} {
		if strings.HasPrefix(head, prefix) {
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
			if value.Type == gjson.String && value.Str != "" || value.IsObject() && len(value.Raw) > 2 || value.Type == gjson.True {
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
