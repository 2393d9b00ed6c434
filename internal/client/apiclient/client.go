// Package apiclient is how commands reach a Synapsee server.
package apiclient

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/synapsee/synapsee/internal/base/workspace"
)

// Options are the flags of every client command.
type Options struct {
	Server    string `default:"http://127.0.0.1:8080" help:"Address of the Synapsee server."`
	Key       string `help:"API key, which also names the workspace."`
	Workspace string `help:"Workspace, on a server without keys."`
	JSON      bool   `name:"json" help:"Print JSON."`

	transport http.RoundTripper // the default if nil
}

// Address is the server's, with a scheme and without a final slash.
func (o Options) Address() string {
	server := strings.TrimRight(o.Server, "/")
	if !strings.Contains(server, "://") {
		return "http://" + server
	}
	return server
}

// Segment escapes an id for a path, where "." and ".." would otherwise lead to another route.
func Segment(id string) string {
	if id == "." || id == ".." {
		return strings.Repeat("%2E", len(id))
	}
	return url.PathEscape(id)
}

// NewRequest returns a request for a path, which may have a query, with the key and the workspace set.
func (o Options) NewRequest(ctx context.Context, method, path string, body io.Reader) (*http.Request, error) {
	server := o.Address()
	if u, err := url.Parse(server); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--server must be an address such as http://127.0.0.1:8080")
	}
	request, err := http.NewRequestWithContext(ctx, method, server+path, body)
	if err != nil {
		return nil, err
	}
	if key := strings.TrimSpace(o.Key); key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	if o.Workspace != "" {
		if err := workspace.Validate(o.Workspace); err != nil {
			return nil, err
		}
		request.Header.Set(workspace.Header, o.Workspace)
	}
	return request, nil
}

// Open sends in, unless it is nil, as JSON and returns the body of the answer for the caller to close.
// An answer other than success is returned as a *Problem.
func (o Options) Open(ctx context.Context, method, path string, in any) (io.ReadCloser, error) {
	var body io.Reader
	if in != nil {
		encoded, err := json.Marshal(in)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(encoded)
	}
	request, err := o.NewRequest(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	if in != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := (&http.Client{Transport: o.transport}).Do(request)
	if err != nil {
		return nil, Unreachable(err)
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		problem := readProblem(response)
		if problem.Status == http.StatusUnauthorized && o.Key == "" && o.transport == nil {
			problem.Detail = "a valid key is needed: give --key, or set SYNAPSEE_KEY"
		}
		return nil, problem
	}
	return response.Body, nil
}

// Do is Open with the answer decoded into out, unless that is nil.
func (o Options) Do(ctx context.Context, method, path string, in, out any) error {
	body, err := o.Open(ctx, method, path, in)
	if err != nil {
		return err
	}
	defer body.Close()
	if out == nil {
		return nil
	}
	if err := json.NewDecoder(body).Decode(out); err != nil {
		return fmt.Errorf("read the answer to %s %s: %w", method, path, err)
	}
	return nil
}

// Unreachable explains the error of a request that got no answer.
func Unreachable(err error) error {
	return fmt.Errorf("no answer from the server (start one with `synapsee up`, or set --server): %w", err)
}

// Problem is an error that the server answered with, as in RFC 9457.
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Errors []struct {
		Location string `json:"location"`
		Message  string `json:"message"`
	} `json:"errors,omitempty"`
}

func (p *Problem) Error() string {
	text := fmt.Sprintf("%s (HTTP %d)", cmp.Or(p.Detail, p.Title, http.StatusText(p.Status)), p.Status)
	for _, e := range p.Errors {
		if !strings.Contains(p.Detail, e.Message) {
			text += "; " + strings.TrimPrefix(e.Location+": "+e.Message, ": ")
		}
	}
	return text
}

func readProblem(response *http.Response) *Problem {
	var problem Problem
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&problem) // a proxy's page leaves only the status
	problem.Status = response.StatusCode
	if problem.Status == http.StatusNotFound && problem.Detail == "" {
		problem.Detail = "this is not Synapsee's API: set --server to the dashboard's address"
	}
	return &problem
}
