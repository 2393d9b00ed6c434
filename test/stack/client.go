package stack

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/synapsee/synapsee/internal/apitypes"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// Client calls a stack in one workspace. Its methods fail the test on any surprise.
type Client struct {
	T             testing.TB
	API, OTLPHTTP string
	// Workspace is sent as a header, and Key as a bearer token, where set.
	Workspace, Key string
}

var workspaces atomic.Int64

// Client gives a client in a workspace that nobody has used.
func (s *Stack) Client(t testing.TB) *Client {
	return &Client{T: t, API: s.API, OTLPHTTP: s.OTLPHTTP, Workspace: fmt.Sprint("test-", workspaces.Add(1))}
}

// Do makes a request to a full URL and gives the answer, whatever it is.
func (c *Client) Do(method, url, contentType string, body []byte) (status int, answer []byte) {
	c.T.Helper()
	request, err := http.NewRequestWithContext(c.T.Context(), method, url, bytes.NewReader(body))
	if err != nil {
		c.T.Fatal(err)
	}
	for name, value := range map[string]string{"Content-Type": contentType, workspace.Header: c.Workspace} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	if c.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.Key)
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		c.T.Fatal(err)
	}
	defer response.Body.Close()
	if answer, err = io.ReadAll(response.Body); err != nil {
		c.T.Fatal(err)
	}
	return response.StatusCode, answer
}

// Call sends in as JSON, unless it is nil, to a path of the API, and reads the answer into out, unless that is nil.
func (c *Client) Call(method, path string, in, out any) {
	c.T.Helper()
	var body []byte
	if in != nil {
		body, _ = json.Marshal(in)
	}
	status, answer := c.Do(method, c.API+path, "application/json", body)
	if status/100 != 2 {
		c.T.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	if out != nil {
		if err := json.Unmarshal(answer, out); err != nil {
			c.T.Fatalf("%s %s: %v in %s", method, path, err, answer)
		}
	}
}

// Get reads a path of the API into out.
func (c *Client) Get(path string, out any) {
	c.T.Helper()
	c.Call(http.MethodGet, path, nil, out)
}

// Send posts requests as an exporter would.
func (c *Client) Send(requests ...otlp.Request) {
	c.T.Helper()
	for _, r := range requests {
		if status, answer := c.Do(http.MethodPost, c.OTLPHTTP+"/v1/"+r.Signal.String(), "application/x-protobuf", r.Body); status != http.StatusOK {
			c.T.Fatalf("send %s: %d %q", r.Name, status, answer)
		}
	}
}

// AwaitIdle waits until all that was sent can be read.
func (c *Client) AwaitIdle() {
	c.T.Helper()
	Eventually(c.T, 2*time.Minute, func() error {
		var status struct{ Idle bool }
		code, answer := c.Do(http.MethodGet, c.API+"/api/v1/status", "", nil)
		if code != http.StatusOK || json.Unmarshal(answer, &status) != nil || !status.Idle {
			return errors.New("not idle: " + string(answer))
		}
		return nil
	})
}

// Sessions gives the figures of every session in the workspace, by id.
func (c *Client) Sessions() map[string]apitypes.Figures {
	c.T.Helper()
	sessions := map[string]apitypes.Figures{}
	for cursor := ""; ; {
		var page struct {
			Items []struct {
				ID string
				apitypes.Figures
			}
			NextCursor string `json:"next_cursor"`
		}
		c.Get("/api/v1/sessions?limit=100&cursor="+url.QueryEscape(cursor), &page)
		for _, item := range page.Items {
			sessions[item.ID] = item.Figures
		}
		if cursor = page.NextCursor; cursor == "" {
			return sessions
		}
	}
}

// Cypher gives each row of a query's answer as its cells, joined by spaces.
func (c *Client) Cypher(query string) []string {
	c.T.Helper()
	var result struct{ Rows [][]json.RawMessage }
	c.Call(http.MethodPost, "/api/v1/graph/query", map[string]any{"query": query}, &result)
	rows := make([]string, len(result.Rows))
	for i, row := range result.Rows {
		cells := make([]string, len(row))
		for j, cell := range row {
			if json.Unmarshal(cell, &cells[j]) != nil {
				cells[j] = string(cell)
			}
		}
		rows[i] = strings.Join(cells, " ")
	}
	return rows
}
