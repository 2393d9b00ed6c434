package alerts

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// delivery makes an event of the alert's. With the type, key tells it from all others. path is that of a dashboard's
// page.
func (a Alert) delivery(now time.Time, kind, key, path string, data apitypes.AlertEventData) Delivery {
	data.Workspace, data.Alert = a.workspace, a.Name
	if a.DashboardURL != "" {
		data.URL = a.DashboardURL + path + "?workspace=" + url.QueryEscape(a.workspace)
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %s %s", a.ID, kind, key))
	return Delivery{alert: a.ID, Delivery: apitypes.Delivery{
		ID: fmt.Sprintf("msg_%x", digest[:16]), Event: apitypes.AlertEvent{
			Type: kind, Timestamp: now.UTC(), Data: data,
		},
		State: Pending, Created: now, Due: now,
	}}
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func webhookBody(e apitypes.AlertEvent, format string) ([]byte, error) {
	if format != "slack" {
		return json.Marshal(e)
	}
	type object = map[string]any
	// Escaped and as plain text, a name from telemetry can neither mention a channel nor make a link. A section takes
	// 3,000 characters.
	text := slackEscapes.Replace(e.Data.Text)
	if runes := []rune(text); len(runes) > 2900 {
		text = string(runes[:2900]) + "…"
	}
	blocks := []object{{"type": "section", "text": object{"type": "plain_text", "text": text, "emoji": false}}}
	context := []object{
		{"type": "plain_text", "text": slackEscapes.Replace(e.Data.Alert + " · " + e.Data.Workspace), "emoji": false},
	}
	if e.Data.URL != "" && len(e.Data.URL) < 2900 {
		context = append(context, object{
			"type": "mrkdwn", "text": "<" + slackEscapes.Replace(e.Data.URL) + "|Open in Synapsee>", "verbatim": true,
		})
	}
	return json.Marshal(object{
		"text": text, "mrkdwn": false, "unfurl_links": false,
		"blocks": append(blocks, object{"type": "context", "elements": context}),
	})
}
