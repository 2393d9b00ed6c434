// Package page is the shape of every list in the API.
package page

import (
	"encoding/base64"
	"encoding/json"
	"errors"
)

// ErrCursor says that a cursor is not one that the list gave out.
var ErrCursor = errors.New("the cursor is not a next_cursor of this list")

// Request asks for one page.
type Request struct {
	Limit  int    `query:"limit" default:"50" minimum:"1" maximum:"1000" doc:"Most items in the answer."`
	Cursor string `query:"cursor" maxLength:"8192" doc:"The next_cursor of the page before."`
}

// List is one page.
type List[T any] struct {
	Items      []T    `json:"items"`
	NextCursor string `json:"next_cursor" doc:"Leads to the next page; empty on the last."`
}

// Of makes a page whose items are never null in JSON.
func Of[T any](items []T, next string) List[T] { return List[T]{NotNil(items), next} }

// NotNil gives a list that is never null in JSON.
func NotNil[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// Map converts each item. The result is never nil.
func Map[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Cursor makes an opaque cursor of a position, which must be plain data.
func Cursor(position any) string {
	encoded, _ := json.Marshal(position)
	return base64.RawURLEncoding.EncodeToString(encoded)
}

// After gives the position that the request's cursor was made of, or nil on the first page.
func After[Position any](r Request) (*Position, error) {
	if r.Cursor == "" {
		return nil, nil
	}
	var position *Position
	encoded, err := base64.RawURLEncoding.DecodeString(r.Cursor)
	if err != nil || json.Unmarshal(encoded, &position) != nil || position == nil {
		return nil, ErrCursor
	}
	return position, nil
}

// Cut pages a list that is at hand whole.
func Cut[T any](all []T, r Request) (List[T], error) {
	return Slice(all, r, func(item T) T { return item })
}

// Slice is Cut for items that are costly to show: it converts only those of the page.
func Slice[From, To any](all []From, r Request, convert func(From) To) (List[To], error) {
	after, err := After[uint32](r)
	if err != nil {
		return List[To]{}, err
	}
	first, next := 0, ""
	if after != nil {
		first = min(int(*after), len(all))
	}
	end := min(first+r.Limit, len(all))
	if end < len(all) {
		next = Cursor(end)
	}
	return Of(Map(all[first:end], convert), next), nil
}
