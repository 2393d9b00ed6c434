package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Budget is the most bytes in a reply, which is some 3,000 to 4,000 tokens.
const Budget = 12_000

// Paging is embedded in the arguments of a tool whose reply may be long.
type Paging struct {
	Cursor string `json:"cursor,omitempty" jsonschema:"For the next page: the cursor that the last reply ended with, beside the same other arguments."`

	budget int
}

type budgetKey struct{}

// WithBudget gives the pages of calls under a context another size than Budget, in bytes.
func WithBudget(ctx context.Context, size int) context.Context {
	return context.WithValue(ctx, budgetKey{}, size)
}

func (p *Paging) takeBudget(ctx context.Context) { p.budget, _ = ctx.Value(budgetKey{}).(int) }

const moreMark = "\n[More: call again with cursor="

// WithoutCursor gives a page without the line that leads to the next.
func WithoutCursor(reply string) string {
	if at := strings.LastIndex(reply, moreMark); at >= 0 {
		return reply[:at]
	}
	return reply
}

var errCursor = errors.New("the cursor is not one that this call gave, or the answer has changed since: call " +
	"again without it")

// Page gives the part of a text that the cursor points to. fetch writes out one page of the API, and gives the API's
// next cursor.
func (p Paging) Page(fetch func(cursor string, out *Text) (next string, err error)) (string, error) {
	offsetText, from, _ := strings.Cut(p.Cursor, ".")
	offset, err := strconv.ParseUint(offsetText, 10, 31)
	if err != nil && p.Cursor != "" {
		return "", errCursor
	}
	var out Text
	next, err := fetch(from, &out)
	if err != nil {
		return "", err
	}
	text := strings.TrimSpace(out.String())
	if offset > 0 && (int(offset) >= len(text) || !utf8.RuneStart(text[offset])) {
		return "", errCursor
	}
	text = text[offset:]
	const more = "%s" + moreMark + "%q]"
	if room := cmp.Or(p.budget, Budget) - len(more) - len(from) - len(next) - 16; len(text) > room {
		part := cut(text, max(room, Budget/4))
		if line := strings.LastIndexByte(part, '\n'); line > len(part)/2 {
			part = part[:line+1]
		}
		if len(part) < len(text) {
			return fmt.Sprintf(more, part, strings.TrimSuffix(fmt.Sprint(int(offset)+len(part), ".", from), ".")), nil
		}
	}
	if next != "" {
		return fmt.Sprintf(more, text, "0."+next), nil
	}
	return text, nil
}

// Whole is Page for a text that is fetched in one piece.
func (p Paging) Whole(fetch func(out *Text) error) (string, error) {
	return p.Page(func(_ string, out *Text) (string, error) { return "", fetch(out) })
}

// Text is a reply in the making.
type Text struct{ strings.Builder }

// Linef adds a line.
func (t *Text) Linef(format string, args ...any) { fmt.Fprintf(t, format+"\n", args...) }

// Block adds a labelled value, unless that is empty. Its further lines are indented, so that recorded text cannot pass
// for the reply's own.
func (t *Text) Block(label, value string) {
	if value != "" {
		t.Linef("%s: %s", label, strings.ReplaceAll(value, "\n", "\n    "))
	}
}

// Pairs gives name=value for each value that is not empty, zero or false.
func Pairs(pairs ...any) string {
	var parts []string
	for i := 0; i < len(pairs); i += 2 {
		var text string
		switch value := pairs[i+1].(type) {
		case string:
			text = value
		case []string:
			text = strings.Join(value, ",")
		case time.Time:
			if !value.IsZero() {
				text = value.UTC().Format(time.RFC3339)
			}
		case *float64:
			if value != nil {
				text = strconv.FormatFloat(*value, 'g', 4, 64)
			}
		case float64:
			text = strings.TrimPrefix(strconv.FormatFloat(value, 'f', 0, 64), "0")
		default:
			text = fmt.Sprint(value)
			if text == "0" || text == "false" {
				text = ""
			}
		}
		if strings.ContainsAny(text, " \n\"") {
			text = strconv.Quote(text)
		}
		if text != "" {
			parts = append(parts, fmt.Sprint(pairs[i], "=", text))
		}
	}
	return strings.Join(parts, " ")
}

// Clip shortens a text to about limit bytes, and says how much is gone.
func Clip(text string, limit int) string {
	if len(text) <= limit+20 {
		return text
	}
	kept := cut(text, limit)
	return fmt.Sprintf("%s…[+%d bytes]", kept, len(text)-len(kept))
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// compact gives what came as JSON on one line.
func compact(value any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSpace(out.String())
}

// cite names a span as get_span takes it.
func cite(traceID, spanID string) string { return Pairs("trace_id", traceID, "span_id", spanID) }
