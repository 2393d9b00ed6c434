// Package citation finds and checks the links to traces, spans, sessions and records in a model's Markdown.
//
// Check leaves every such link in one form, [label](/KIND/ID) with an optional ?span=ID, or as text. The dashboard and
// the terminal open no other form, so a link that Check did not recognise cannot be clicked.
package citation

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/synapsee/synapsee/internal/client/apiclient"
)

// A Target is what a link leads to.
type Target struct {
	Kind     string // trace, session or record
	ID, Span string
}

// Noun says what the target is.
func (t Target) Noun() string {
	if t.Span != "" {
		return "span"
	}
	return t.Kind
}

// Page is the target's address in the dashboard.
func (t Target) Page() string { return t.address("?span=") }

// Route is the target's address in the API, below its prefix.
func (t Target) Route() string { return t.address("/spans/") }

func (t Target) address(beforeSpan string) string {
	address := "/" + t.Kind + "s/" + apiclient.Segment(t.ID)
	if t.Span != "" {
		address += beforeSpan + apiclient.Segment(t.Span)
	}
	return address
}

var targetPath = regexp.MustCompile(`^(?:/api/v1)?/(trace|session|record)s/([^/]+)(?:/spans/([^/]+))?$`)

// targetOf takes any host for the dashboard's, since a server does not know the names by which it is reached.
func targetOf(address string) (_ Target, ok bool) {
	parsed, err := url.Parse(address)
	if err != nil {
		return Target{}, false
	}
	match := targetPath.FindStringSubmatch(path.Clean("/" + parsed.EscapedPath()))
	if match == nil {
		return Target{}, false
	}
	t := Target{Kind: match[1]}
	t.ID, _ = url.PathUnescape(match[2]) // Parse has checked the escapes
	if t.Kind == "trace" {
		t.Span = cmp.Or(match[3], parsed.Query().Get("span"), parsed.Query().Get("span_id"))
	}
	return t, true
}

// A Link is a citation in the form that Check leaves.
type Link struct {
	Label string
	Target
}

// Links lists the citations of a checked text, each target once.
func Links(text string) (links []Link) {
	for _, l := range parse(text).links {
		target, ok := targetOf(l.address)
		listed := slices.ContainsFunc(links, func(other Link) bool { return other.Target == target })
		if ok && !listed && text[l.labelEnd:l.end] == "]("+target.Page()+")" {
			links = append(links, Link{l.label(text), target})
		}
	}
	return links
}

// A Lookup gives nothing for a target that exists, and else the words that take the place of its link.
type Lookup func(Target) (problem string)

var (
	// mention is an address in the open, or a span as the tools name it, which small models copy.
	mention = regexp.MustCompile(`<(?i:https?)://[^\s<>]+>|(?i:https?)://[^\s<>()\[\]|` + "`" + `]*[\w/=-]` +
		`|trace_id=([0-9a-f]{32}),? span_id=([0-9a-f]{16})`)
	// linkEnd is how a link that can be clicked ends. The dashboard has the same pattern.
	linkEnd = regexp.MustCompile(`\]\((/(?:traces|sessions|records)/[\w.~%$&+=:@-]+(?:\?span=[\w.~%$&+=:@-]+)?)\)`)

	backtickInAddress = regexp.MustCompile("(?i)(://|www\\.)\\S*`")
)

// Check looks up every citation outside of code.
func Check(text string, lookup Lookup) string {
	return checkLinkEnds(checkLinks(text, lookup), lookup)
}

func checkLinks(text string, lookup Lookup) string {
	doc := parse(text)
	var edits []edit
	cite := func(at span, label string, target Target) {
		cited := "[" + label + "](" + target.Page() + ")"
		if problem := lookup(target); problem != "" {
			cited = label + " (" + problem + ")"
		}
		edits = append(edits, edit{at, cited})
	}
	taken := doc.code
	for _, l := range doc.links {
		taken = append(taken, l.span)
		if target, ok := targetOf(l.address); ok {
			cite(l.span, cmp.Or(strings.TrimSpace(l.label(text)), target.Noun()), target)
		}
	}
	for _, definition := range doc.definitions {
		taken = append(taken, definition.span)
		if _, ok := targetOf(definition.address); ok {
			edits = append(edits, edit{definition.span, ""})
		}
	}
	for at, match := range matchesOutside(mention, text, taken) {
		address := strings.Trim(match[0], "<>")
		if match[1] != "" {
			cite(at, "span "+match[2], Target{"trace", match[1], match[2]})
		} else if target, ok := targetOf(address); ok && lookup(target) == "" {
			cite(at, target.Noun(), target)
		} else if ok { // it may be another site's, so nothing is said of it
			edits = append(edits, edit{at, "`" + address + "`"})
		}
	}
	return apply(text, edits)
}

// checkLinkEnds deals with what became a link once one inside it was gone, and what only the dashboard takes for one.
func checkLinkEnds(text string, lookup Lookup) string {
	code := parse(text).code
	for range matchesOutside(backtickInAddress, text, code) {
		code = nil // the dashboard takes that backtick as part of the address, and so differs on what is code
	}
	var edits []edit
	for at, match := range matchesOutside(linkEnd, text, code) {
		end := "]"
		if target, ok := targetOf(match[1]); ok {
			end += "(" + target.Page() + ")"
			if problem := lookup(target); problem != "" {
				end = "] (" + problem + ")"
			}
		}
		edits = append(edits, edit{at, end})
	}
	return apply(text, edits)
}
