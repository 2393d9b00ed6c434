package apiclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

const (
	typeProto = "application/x-protobuf"
	// partBytes is well under the server's limit, so that a retry repeats little.
	partBytes = 4 << 20
	// firstContact is about how long a server that has never answered is waited for: the address may be wrong.
	firstContact = time.Second
)

// Sender posts saved OTLP to one server, as an exporter would.
type Sender struct {
	Client   Options       `embed:""`
	Source   string        `env:"SYNAPSEE_SEND_SOURCE" help:"Source to send to, such as langgraph, instead of the plain endpoints."`
	RetryFor time.Duration `default:"1m" help:"How long to retry a request while the server is busy or away."`
	// SourceOf gives the source of a request by its name, where Source is not set.
	SourceOf map[string]string `kong:"-"`

	reached bool
}

// SendResult sums up a call of Send.
type SendResult struct {
	Requests int      `json:"requests"`
	Events   int      `json:"events"`
	Refused  int      `json:"refused"`
	Problems []string `json:"problems"`
}

// Send posts every request. A problem with one of them goes into the result and the others still go;
// an error is what no request could get past.
func (s *Sender) Send(ctx context.Context, requests iter.Seq2[otlp.Request, error]) (SendResult, error) {
	result := SendResult{Problems: []string{}}
	for request, err := range requests {
		if err != nil {
			result.Problems = append(result.Problems, err.Error())
			continue
		}
		if refusal := request.Refusal(); refusal != nil {
			result.Refused += request.Report.Refused
			result.Problems = append(result.Problems, refusal.Error())
		}
		err := s.postParts(ctx, request)
		problem, _ := errors.AsType[*Problem](err)
		switch {
		case err == nil:
			result.Requests++
			result.Events += request.Report.Accepted
		case problem != nil &&
			(problem.Status == http.StatusBadRequest || problem.Status == http.StatusRequestEntityTooLarge):
			result.Problems = append(result.Problems, fmt.Sprintf("%s: %v", request.Name, err))
		default:
			return result, fmt.Errorf("stopped at %s: %w", request.Name, err)
		}
	}
	return result, nil
}

func (s *Sender) postParts(ctx context.Context, request otlp.Request) error {
	path := "/v1/" + request.Signal.String()
	source := cmp.Or(s.Source, s.SourceOf[request.Name])
	if source != "" {
		path = "/" + url.PathEscape(source) + path
	}
	for _, part := range otlp.Split(request.Signal, request.Body, partBytes) {
		if err := s.postWithRetries(ctx, path, part); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sender) postWithRetries(ctx context.Context, path string, body []byte) error {
	start := time.Now()
	attempt := func() (struct{}, error) {
		retry, after, err := s.post(ctx, path, body)
		switch {
		case !retry || !s.reached && time.Since(start) > firstContact:
			err = backoff.Permanent(err)
		case after > 0:
			err = ops.RetryAfter(err, after)
		}
		return struct{}{}, err
	}
	_, err := backoff.Retry(ctx, attempt, backoff.WithBackOff(ops.Pauses(100*time.Millisecond, 5*time.Second)),
		backoff.WithMaxElapsedTime(max(1, s.RetryFor))) // 0 would be for ever
	return err
}

// post makes one attempt. With an error, it says whether OTLP allows another, and how soon.
func (s *Sender) post(ctx context.Context, path string, body []byte) (retry bool, after time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	request, err := s.Client.NewRequest(ctx, http.MethodPost, path, bytes.NewReader(body))
	if err != nil {
		return false, 0, err
	}
	request.Header.Set("Content-Type", typeProto)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return true, 0, Unreachable(err)
	}
	defer response.Body.Close()
	s.reached = true
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20)) // the status code is what counts
	isOTLP := response.Header.Get("Content-Type") == typeProto
	if isOTLP && response.StatusCode == http.StatusOK {
		return false, 0, nil
	}
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		retry = true
	}
	var cause status.Status
	if isOTLP {
		_ = proto.Unmarshal(answer, &cause) // without a message, the status code stands alone
	} else if !retry {
		cause.Message = "the answer is not OTLP; set --server to the gateway's HTTP address"
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	return retry, time.Duration(seconds) * time.Second, &Problem{Status: response.StatusCode, Detail: cause.GetMessage()}
}
