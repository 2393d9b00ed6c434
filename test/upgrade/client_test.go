package upgrade_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/testkit/must"
)

type object = map[string]any

// client calls a server with a key or a cookie. Paths lie below /api/v1.
type client struct {
	*server
	workspace   string
	key, cookie string
}

// admin makes a workspace's first key, as an operator does.
func (s *server) admin(workspace string) client {
	s.t.Helper()
	key := run(s.t, releaseBinary(s.t), "keys", "create", "--role=admin", "--data-dir", s.DataDir,
		"--workspace", workspace)
	return client{server: s, workspace: workspace, key: strings.TrimSpace(key)}
}

type answer struct {
	status int
	header http.Header
	body   string
}

func (c client) do(method, url, contentType string, body []byte) answer {
	c.t.Helper()
	r := must.Get(http.NewRequestWithContext(c.t.Context(), method, url, bytes.NewReader(body)))
	r.Header.Set("Content-Type", contentType)
	if c.cookie != "" {
		r.Header.Set("Cookie", c.cookie)
	} else {
		r.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := (&http.Client{Timeout: time.Minute}).Do(r)
	check(c.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check(c.t, err)
	if response.StatusCode/100 == 2 {
		c.requests = append(c.requests, request{method, r.URL.Path})
	}
	return answer{response.StatusCode, response.Header, string(data)}
}

// try gives the answer, whatever it is.
func (c client) try(method, path string, in object) answer {
	c.t.Helper()
	var body []byte
	if in != nil {
		body = must.Get(json.Marshal(in))
	}
	return c.do(method, c.API+"/api/v1"+path, "application/json", body)
}

func (c client) call(method, path string, in object) gjson.Result {
	c.t.Helper()
	a := c.try(method, path, in)
	if a.status/100 != 2 {
		c.t.Fatalf("%s %s in %s: %d %s", method, path, c.workspace, a.status, a.body)
	}
	return gjson.Parse(a.body)
}

func (c client) get(path string) gjson.Result {
	c.t.Helper()
	return c.call(http.MethodGet, path, nil)
}

func (c client) post(path string, in object) gjson.Result {
	c.t.Helper()
	return c.call(http.MethodPost, path, in)
}

func (c client) delete(path string) gjson.Result {
	c.t.Helper()
	return c.call(http.MethodDelete, path, nil)
}

func (c client) status(path string) int {
	c.t.Helper()
	return c.try(http.MethodGet, path, nil).status
}

// values gives, sorted, the strings that a gjson query picks from an answer.
func (c client) values(path, query string) (values []string) {
	c.t.Helper()
	for _, value := range c.get(path).Get(query).Array() {
		values = append(values, value.String())
	}
	slices.Sort(values)
	return values
}

func (c client) sessions() []string {
	c.t.Helper()
	return c.values("/sessions", "items.#.id")
}

func (c client) awaitIdle() {
	c.t.Helper()
	c.eventually(func() error {
		if status := c.get("/status"); !status.Get("idle").Bool() {
			return fmt.Errorf("not idle: %s", status)
		}
		return nil
	})
}

// awaitAnalysed waits until each session has a record of all its events.
func (c client) awaitAnalysed() {
	c.t.Helper()
	c.awaitIdle()
	c.eventually(func() error {
		waiting := c.values("/sessions", `items.#(events>0)#|#(analysis.state!="analysed")#.id`)
		return same("sessions of "+c.workspace+" that are not analysed", waiting, []string{})
	})
}

// signIn trades the key for a cookie.
func (c client) signIn() client {
	c.t.Helper()
	a := c.try(http.MethodPost, "/auth/sign-in", nil)
	cookie, err := http.ParseSetCookie(a.header.Get("Set-Cookie"))
	check(c.t, err)
	c.cookie = cookie.Name + "=" + cookie.Value
	return c
}
