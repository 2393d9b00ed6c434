package api

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// wordings has the messages of huma's validator, each with what a person is told. The first that fits is used.
var wordings = []struct {
	pattern *regexp.Regexp
	words   string
}{
	{regexp.MustCompile(`^expected (array )?length >= 1$`), "cannot be empty"},
	{regexp.MustCompile(`^expected length >= (.*)`), "needs at least $1 characters"},
	{regexp.MustCompile(`^expected length <= (.*)`), "can have at most $1 characters"},
	{regexp.MustCompile(`^expected (?:array length >=|object with at least) (\d+).*`), "needs at least $1 entries"},
	{regexp.MustCompile(`^expected (?:array length <=|object with at most) (\d+).*`), "can have at most $1 entries"},
	{regexp.MustCompile(`^expected array items to be unique`), "cannot have an entry twice"},
	{regexp.MustCompile(`^expected number >= `), "must be at least "},
	{regexp.MustCompile(`^expected number <= `), "must be at most "},
	{regexp.MustCompile(`^expected number > `), "must be more than "},
	{regexp.MustCompile(`^expected number < `), "must be less than "},
	{regexp.MustCompile(`^(expected|invalid) integer$`), "must be a whole number"},
	{regexp.MustCompile(`^(expected number|invalid float.*)$`), "must be a number"},
	{regexp.MustCompile(`^(expected|invalid) boolean$`), "must be true or false"},
	{regexp.MustCompile(`^expected string$`), "must be text"},
	{regexp.MustCompile(`^expected array$`), "must be a list"},
	{regexp.MustCompile(`^expected object$`), "must be an object"},
	{regexp.MustCompile(`^expected string to be RFC 3339 date-time`), "must be a time like 2027-01-31T09:00:00Z"},
	{regexp.MustCompile(`^expected string to be RFC 3986.*`), "must be an address such as https://example.com"},
	{regexp.MustCompile(`^expected string to match pattern (.*)`), "is not of the form that is allowed, which is $1"},
	{regexp.MustCompile(`^expected value to be one of "(.*)"`), "must be one of these: $1"},
	{regexp.MustCompile(`^(expected required property|required \w+ parameter is missing).*`), "is missing"},
	{regexp.MustCompile(`^(unexpected property|unknown query parameter)$`), "is not known here: check its spelling"},
	{regexp.MustCompile(`^expected (".*") only once`), "can have $1 only once"},
	{regexp.MustCompile(`^expected (string to be |value to be |number to be )?`), "must be "},
}

var (
	missingField = regexp.MustCompile(`^expected required property (\S+)`)
	listEntry    = regexp.MustCompile(`([^.\[]+)\[(\d+)\]`)
)

// inPlainWords rewords the refusal of any route's input, since the dashboard and the commands show it to people.
// Each error's location still says the place to programs.
func inPlainWords(_ huma.Context, _ string, answer any) (any, error) {
	problem, is := answer.(*huma.ErrorModel)
	if !is || problem.Detail != "validation failed" {
		return answer, nil
	}
	const mostTold = 5
	var told []string
	for _, detail := range problem.Errors {
		if missing := missingField.FindStringSubmatch(detail.Message); missing != nil {
			detail.Location += "." + missing[1]
		}
		detail.Message = sentenceOf(detail.Location, detail.Message)
		if len(told) < mostTold {
			told = append(told, detail.Message)
		}
	}
	if more := len(problem.Errors) - len(told); more > 0 {
		told = append(told, fmt.Sprintf("And %d more.", more))
	}
	problem.Detail = cmp.Or(strings.Join(told, " "), problem.Detail)
	return problem, nil
}

// sentenceOf turns "body.name" and "expected length <= 60" into "Name can have at most 60 characters."
func sentenceOf(location, message string) string {
	for _, w := range wordings {
		if w.pattern.MatchString(message) {
			return fieldOf(location) + " " + w.pattern.ReplaceAllString(message, w.words) + "."
		}
	}
	return fieldOf(location) + " cannot be read: " + message + "."
}

// fieldOf turns "body.items[2].span_id" into "Span id (entry 3 of items)".
func fieldOf(location string) string {
	_, path, _ := strings.Cut(location, ".")
	name, _, _ := strings.Cut(path[strings.LastIndex(path, ".")+1:], "[")
	if name == "" {
		return "The request"
	}
	for _, entry := range listEntry.FindAllStringSubmatch(path, -1) {
		index, _ := strconv.Atoi(entry[2])
		name += fmt.Sprintf(" (entry %d of %s)", index+1, entry[1])
	}
	letters := []rune(strings.ReplaceAll(name, "_", " "))
	return strings.ToUpper(string(letters[:1])) + string(letters[1:])
}
