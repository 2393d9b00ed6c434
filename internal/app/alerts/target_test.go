package alerts

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/internal/apitypes"
)

// These are checks of text alone: nothing here makes a connection.
func TestTargets(t *testing.T) {
	for host, allowed := range map[string]bool{
		"127.0.0.1": true, "10.1.2.3": true, "[::1]": true, "192.0.2.1": true, "[2001:db8::1]": true, "[64:ff9b::c000:201]": true,
		"169.254.0.7": false, "[::ffff:169.254.0.7]": false, "[64:ff9b::a9fe:7]": false, "[fe80::1]": false, "[fe80::1%25eth0]": false,
		"[fd00:ec2::7]": false, "0.0.0.0": false, "[::]": false, "224.0.0.1": false,
	} {
		if _, err := checkTarget("https://" + host + "/hook"); (err == nil) != allowed {
			t.Errorf("%s in a URL: %v", host, err)
		}
		if err := checkDial(host + ":443"); (err == nil) != allowed {
			t.Errorf("%s at dialling: %v", host, err)
		}
	}
	for _, text := range []string{"", "example.com/token", "ftp://example.com/token", "https:///token", "https://exa mple.com/token"} {
		if _, err := checkTarget(text); err == nil || strings.Contains(err.Error(), "token") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestSlackTextStaysText(t *testing.T) {
	body, err := webhookBody(apitypes.AlertEvent{Data: apitypes.AlertEventData{Alert: "<!here>", Text: "<!channel> & <https://example.com|press>" + strings.Repeat("<", 5000), URL: "https://example.com/a"}}, "slack")
	var message struct {
		Text   string
		Blocks []struct {
			Text     struct{ Type, Text string }
			Elements []struct{ Text string }
		}
	}
	if err != nil || json.Unmarshal(body, &message) != nil {
		t.Fatal(err, string(body))
	}
	section, context := message.Blocks[0].Text, message.Blocks[1].Elements
	if !strings.HasPrefix(message.Text, "&lt;!channel&gt; &amp; &lt;https") || section.Type != "plain_text" || section.Text != message.Text || len(section.Text) > 3000 ||
		strings.Contains(message.Text+context[0].Text, "<") || context[1].Text != "<https://example.com/a|Open in Synapsee>" {
		t.Errorf("got %.600s", body)
	}
}
