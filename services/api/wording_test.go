package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
)

func TestRefusalsOfInputAreSentences(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	alert := func(name string, value any) fields {
		return fields{"name": "a", "url": "https://hook.test", name: value}
	}
	for _, c := range []struct {
		request string
		body    any
		want    string
	}{
		{"POST /alerts", alert("name", ""), "Name cannot be empty."},
		{"POST /alerts", alert("silent_minutes", -1), "Silent minutes must be at least 0."},
		{"POST /alerts", alert("tokens", 0.5), "Tokens must be a whole number."},
		{"POST /alerts", alert("format", "mail"), "Format must be one of these: webhook, slack."},
		{"POST /alerts", alert("éclair", 1), "Éclair is not known here: check its spelling."},
		{"POST /alerts", fields{"url": "https://hook.test"}, "Name is missing."},
		{"POST /alerts", []int{1}, "The request must be an object."},
		{
			"POST /scores", fields{"items": []fields{{"name": "a", "value": 1}, {"name": strings.Repeat("n", 101), "value": 1}}},
			"Name (entry 2 of items) can have at most 100 characters.",
		},
		{"GET /sessions?limit=many", nil, "Limit must be a whole number."},
		{"GET /sessions?from=soon", nil, "From must be a time like 2027-01-31T09:00:00Z, or a date."},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		answer := f.do(method, path, c.body)
		problem := decode[huma.ErrorModel](f, answer.Body.Bytes())
		if answer.Code != http.StatusUnprocessableEntity || problem.Detail != c.want || problem.Errors[0].Location == "" {
			t.Errorf("%s: got %d %s, want %q", c.request, answer.Code, answer.Body, c.want)
		}
	}
}
