//go:build heavy && linux

package deploy

import (
	"encoding/xml"
	"os"
	"testing"
)

// The image's own configuration turns the reports on.
func TestClickHouseSendsNoCrashReports(t *testing.T) {
	var config struct {
		Enabled string `xml:"send_crash_reports>enabled"`
	}
	text, err := os.ReadFile("../../deploy/helm/synapsee/files/clickhouse.xml")
	if err == nil {
		err = xml.Unmarshal(text, &config)
	}
	if err != nil || config.Enabled != "false" {
		t.Errorf("send_crash_reports is %q: %v", config.Enabled, err)
	}
}
