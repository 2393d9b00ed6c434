package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/base/ops"
)

// TypeSafeConfig turns TypeSafe on with a Key.
type TypeSafeConfig struct {
	Key   string `name:"typesafe-key" placeholder:"KEY" help:"TypeSafe API key. With it, each finding and the steps that it cites are sent there to be assessed."`
	URL   string `name:"typesafe-url" default:"https://api.typesafe.ai" help:"Root address of TypeSafe's API."`
	Model string `name:"typesafe-model" default:"jev-latest" help:"TypeSafe model."`
}

// TypeSafe calls TypeSafe's System One API, which answers typed questions about a state and has no official Go SDK.
// It is safe for concurrent use.
type TypeSafe struct{ cfg TypeSafeConfig }

// NewTypeSafe gives nil without a key.
func NewTypeSafe(cfg TypeSafeConfig) (*TypeSafe, error) {
	cfg.Key = strings.TrimSpace(cfg.Key)
	if cfg.Key == "" {
		return nil, nil
	}
	if _, err := ops.ParseURL("--typesafe-url", cfg.URL, "https://api.typesafe.ai"); err != nil {
		return nil, err
	}
	return &TypeSafe{cfg}, nil
}

// TypeSafeQuestion is of the type noul (yes or no) or score (one of 2 to 10 ordered Criteria).
type TypeSafeQuestion struct {
	Type         string `json:"type"`
	Instructions string `json:"instructions"`
	Criteria     any    `json:"criteria,omitempty"`
}

// TypeSafeAnswer has the field that its question's type names.
type TypeSafeAnswer struct {
	Noul       *float64 `json:"noul"`
	Score      *float64 `json:"score"`
	Confidence float64  `json:"confidence"`
}

// TypeSafeResult has an answer for every question.
type TypeSafeResult struct {
	Model   string                    `json:"model"`
	Answers map[string]TypeSafeAnswer `json:"answers"`
}

// The retries are about those of TypeSafe's own SDKs.
const (
	retries        = 2
	attemptTimeout = 10 * time.Second
	firstWait      = 500 * time.Millisecond
	longestAsked   = time.Minute
)

// Ask gives errors that hold neither the key nor the address, so they may be shown to users.
func (c *TypeSafe) Ask(
	ctx context.Context, state any, questions map[string]TypeSafeQuestion,
) (result TypeSafeResult, err error) {
	body, err := json.Marshal(map[string]any{"model": c.cfg.Model, "state": state, "questions": questions})
	if err != nil {
		return result, err
	}
	attempts := 0
	attempt := func() (TypeSafeResult, error) {
		status, header, answer := c.post(ctx, body, attempts)
		attempts++
		if status == http.StatusOK {
			result, err := decode(answer, questions)
			return result, backoff.Permanent(err)
		}
		err := cmp.Or(ctx.Err(), c.explain(status, answer))
		if status != 0 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests && status < 500 {
			return TypeSafeResult{}, backoff.Permanent(err)
		}
		pause, asked := askedPause(header)
		if asked {
			err = ops.RetryAfter(err, pause)
		}
		return TypeSafeResult{}, err
	}
	return backoff.Retry(ctx, attempt,
		backoff.WithBackOff(ops.Pauses(firstWait, longestAsked)), backoff.WithMaxTries(1+retries))
}

// post gives the status 0 if no whole answer came.
func (c *TypeSafe) post(ctx context.Context, body []byte, attempt int) (status int, header http.Header, answer []byte) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(c.cfg.URL, "/")+"/v1/systemone",
		bytes.NewReader(body))
	if err != nil {
		return 0, nil, nil
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.cfg.Key}, "Content-Type": {"application/json"}}
	if attempt > 0 {
		request.Header.Set("X-TypeSafe-Retry-Count", strconv.Itoa(attempt))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, nil
	}
	defer response.Body.Close()
	if answer, err = io.ReadAll(io.LimitReader(response.Body, 1<<20)); err != nil {
		return 0, nil, nil
	}
	return response.StatusCode, response.Header, answer
}

// askedPause reads how long the server wants to be left alone, and reports whether it says so, within reason.
func askedPause(header http.Header) (time.Duration, bool) {
	asked := -1.0 // seconds
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		asked = ms / 1000
	} else if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		asked = seconds
	} else if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		asked = time.Until(at).Seconds()
	}
	return time.Duration(asked * float64(time.Second)), asked >= 0 && asked <= longestAsked.Seconds()
}

func decode(answer []byte, questions map[string]TypeSafeQuestion) (result TypeSafeResult, err error) {
	if json.Unmarshal(answer, &result) != nil {
		return TypeSafeResult{}, errors.New("the answer is not that of the System One API")
	}
	for id, q := range questions {
		if a := result.Answers[id]; q.Type == "noul" && a.Noul == nil || q.Type == "score" && a.Score == nil {
			return TypeSafeResult{}, fmt.Errorf("the question %q was not answered", id)
		}
	}
	return result, nil
}

// explain reads a detail that may be a string, an object or a list.
func (c *TypeSafe) explain(status int, answer []byte) error {
	switch status {
	case 0:
		return errors.New("the server cannot be reached, or took too long")
	case http.StatusUnauthorized:
		return errors.New("the server answered 401: check --typesafe-key")
	}
	detail := gjson.GetBytes(answer, "detail")
	said := cmp.Or(detail.Str, detail.Get("0.msg").Str, detail.Get("error_type").Str, http.StatusText(status))
	return errors.New(strings.TrimSuffix(fmt.Sprintf("the server answered %d: %.300s", status,
		strings.ReplaceAll(said, c.cfg.Key, "[key]")), ": "))
}
