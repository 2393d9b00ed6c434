package upgrade_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/testkit/must"
)

// export is one OTLP request.
type export struct {
	signal, contentType string
	body                []byte
}

// recording reads a case of the release's parser tests, such as "adk/transfer".
func recording(t *testing.T, name string) (exports []export) {
	t.Helper()
	pattern := filepath.Join(releaseTree(t), "parsers", strings.Replace(name, "/", "/testdata/", 1), "*.pb*")
	for _, file := range must.Get(filepath.Glob(pattern)) {
		body := must.Get(os.ReadFile(file))
		if filepath.Ext(file) == ".gz" {
			body = must.Get(io.ReadAll(must.Get(gzip.NewReader(bytes.NewReader(body)))))
		}
		signal := strings.Split(filepath.Base(file), ".")[1]
		exports = append(exports, export{signal, "application/x-protobuf", body})
	}
	if exports == nil {
		t.Fatalf("nothing matches %s", pattern)
	}
	return exports
}

// failedRun is one trace, in which an agent gives up when a tool fails. Each tool makes for a problem of its own.
func failedRun(session, user, tool string) export {
	trace := sha256.Sum256([]byte(session + " " + tool))
	start := time.Date(2026, 7, 16, 9, int(trace[16]), int(trace[17]), 0, time.UTC) // lists then have no ties
	span := func(id, parent string, from, to time.Duration, operation string, pairs ...string) object {
		return object{
			"traceId": fmt.Sprintf("%x", trace[:16]), "spanId": id, "parentSpanId": parent, "name": operation,
			"startTimeUnixNano": fmt.Sprint(start.Add(from * time.Second).UnixNano()),
			"endTimeUnixNano":   fmt.Sprint(start.Add(to * time.Second).UnixNano()),
			"attributes":        attributes(append(pairs, "gen_ai.operation.name", operation)...),
		}
	}
	const rootID = "0000000000000001"
	root := span(rootID, "", 0, 9, "invoke_agent",
		"gen_ai.agent.name", "clerk", "gen_ai.conversation.id", session, "user.email", user)
	chat := span("0000000000000002", rootID, 1, 2, "chat",
		"gen_ai.request.model", "gpt-4o-mini", "gen_ai.usage.input_tokens", "100", "gen_ai.usage.output_tokens", "7")
	call := span("0000000000000003", rootID, 3, 4, "execute_tool",
		"gen_ai.tool.name", tool, "gen_ai.tool.call.arguments", `{"order": "the walrus of `+user+`"}`)
	call["status"] = object{"code": 2, "message": "card declined"}
	root["status"] = call["status"]
	resource := attributes("service.name", "shop", "service.version", "1.0", "team", "billing",
		"deployment.environment.name", "production")
	return export{"traces", "application/json", must.Get(json.Marshal(object{"resourceSpans": []object{{
		"resource":   object{"attributes": resource},
		"scopeSpans": []object{{"spans": []object{root, chat, call}}},
	}}}))}
}

func attributes(pairs ...string) (list []object) {
	for i := 0; i < len(pairs); i += 2 {
		list = append(list, object{"key": pairs[i], "value": object{"stringValue": pairs[i+1]}})
	}
	return list
}

func (c client) send(exports ...export) {
	c.t.Helper()
	c.sendTo(c.API, exports...)
}

func (c client) sendTo(endpoint string, exports ...export) {
	c.t.Helper()
	for _, e := range exports {
		if a := c.do(http.MethodPost, endpoint+"/v1/"+e.signal, e.contentType, e.body); a.status != http.StatusOK {
			c.t.Fatalf("send %s to %s: %d %q", e.signal, endpoint, a.status, a.body)
		}
	}
}

// sendAt is send for protobuf that was received at another time.
func (c client) sendAt(received time.Time, exports ...export) {
	c.t.Helper()
	for _, e := range exports {
		c.produce("otlp_"+strings.Replace(e.signal, "traces", "spans", 1), c.workspace, received, e.body)
	}
}
