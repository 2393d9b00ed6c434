package suiterun

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/parsers"
)

const (
	// grace is how long a command has to send its telemetry once it is told to stop.
	grace     = 3 * time.Second
	tailBytes = 2 << 10
)

// execute runs the command on a case, and gives the end of what it printed. Nothing that it started outlives it.
func (r *Runner) execute(ctx context.Context, c apitypes.Case, attempt string) (output string, failure error) {
	input, err := json.Marshal(map[string]any{"id": c.ID, "requests": c.Requests, "expected": c.Expected})
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	var printed tail
	cmd := exec.CommandContext(ctx, r.Command[0], r.Command[1:]...) //nolint:gosec // the user's own command
	cmd.Stdin = bytes.NewReader(append(input, '\n'))
	cmd.Stdout, cmd.Stderr = &printed, &printed
	cmd.Env = r.environment(os.Environ(), c.ID, attempt)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = grace
	err = cmd.Run()
	if cmd.Process != nil {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // usually the group is gone
	}
	switch {
	case errors.Is(err, exec.ErrWaitDelay): // it ended well, and a child held its output open
		err = nil
	case err != nil && ctx.Err() != nil:
		err = fmt.Errorf("it did not end within %s", r.Timeout)
	}
	return strings.ToValidUTF8(strings.TrimSpace(string(printed)), ""), err
}

// ownSetting matches the variables that would send the telemetry, or the key, somewhere else.
var ownSetting = regexp.MustCompile(`^OTEL_EXPORTER_OTLP_([A-Z]+_)?(ENDPOINT|HEADERS|PROTOCOL)=`)

const resourceVariable = "OTEL_RESOURCE_ATTRIBUTES"

// environment ties a command's telemetry to an attempt. It keeps the resource attributes that are set already.
func (r *Runner) environment(inherited []string, caseID, attempt string) []string {
	ties := []string{
		pair("service.version", r.Build), pair(parsers.SuiteAttribute, r.Suite),
		pair(parsers.CaseAttribute, caseID), pair(parsers.AttemptAttribute, attempt),
	}
	if r.Counted {
		ties = append(ties, pair(parsers.CountedAttribute, "true"))
	}
	var resource, headers []string
	for _, variable := range inherited {
		if list, is := strings.CutPrefix(variable, resourceVariable+"="); is {
			resource = slices.DeleteFunc(strings.Split(list, ","), func(attribute string) bool {
				key, _, _ := strings.Cut(strings.TrimSpace(attribute), "=")
				return key == "" || key == "service.version" || strings.HasPrefix(key, "synapsee.")
			})
		}
	}
	if key := strings.TrimSpace(r.Client.Key); key != "" {
		headers = append(headers, pair("Authorization", "Bearer "+key))
	}
	if r.Client.Workspace != "" {
		headers = append(headers, pair(workspace.Header, r.Client.Workspace))
	}
	env := slices.DeleteFunc(slices.Clone(inherited), ownSetting.MatchString)
	if len(headers) > 0 {
		env = append(env, "OTEL_EXPORTER_OTLP_HEADERS="+strings.Join(headers, ","))
	}
	return append(env,
		"OTEL_EXPORTER_OTLP_ENDPOINT="+strings.TrimRight(r.Endpoint, "/"),
		"OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
		resourceVariable+"="+strings.Join(append(resource, ties...), ","))
}

// pair percent-encodes the value, as OpenTelemetry's lists in variables ask.
func pair(key, value string) string {
	return key + "=" + strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-tailBytes):]
	return len(p), nil
}
