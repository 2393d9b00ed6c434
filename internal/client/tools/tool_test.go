package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestPagesHoldAllOfTheTextOnce(t *testing.T) {
	pages := map[string][2]string{
		"":    {strings.Repeat("a line\n", 4000) + "end", "p.2"},
		"p.2": {strings.Repeat("é€", 9000), "p3"},
		"p3":  {"last", ""},
	}
	more := regexp.MustCompile(`\n\[More: call again with cursor="(.*)"\]$`)
	var read string
	for paging, turn := (Paging{}), 0; turn < 20; turn++ {
		reply, err := paging.Page(func(cursor string, out *Text) (string, error) {
			out.WriteString(pages[cursor][0])
			return pages[cursor][1], nil
		})
		if err != nil || len(reply) > Budget || !utf8.ValidString(reply) {
			t.Fatalf("a reply of %d bytes: %v", len(reply), err)
		}
		read += more.ReplaceAllString(reply, "")
		if found := more.FindStringSubmatch(reply); found != nil {
			paging.Cursor = found[1]
		} else {
			break
		}
	}
	if want := pages[""][0] + pages["p.2"][0] + "last"; read != want {
		t.Errorf("read %d bytes, want %d", len(read), len(want))
	}
	for _, cursor := range []string{"x", "-1", "999999"} {
		if _, err := (Paging{Cursor: cursor}).Whole(func(out *Text) error { out.Linef("short"); return nil }); err == nil {
			t.Errorf("the cursor %q was taken", cursor)
		}
	}
}

func TestArguments(t *testing.T) {
	type input struct {
		Name  string          `json:"name"`
		Mode  string          `json:"mode,omitempty" enum:"a b"`
		Value json.RawMessage `json:"value,omitempty" jsonschema:"Anything."`
		Paging
	}
	tool := Define("try", "", func(_ context.Context, in input) (string, error) { return "ran " + in.Name + string(in.Value), nil })
	for arguments, want := range map[string]string{
		`{"name": "x", "mode": "", "cursor": null}`:      "ran x",
		`{"name": "x", "value": {"n":9007199254740993}}`: `ran x{"n":9007199254740993}`,
		``:                           "missing properties",
		`{"name": "x", "mode": "c"}`: "[a b]",
		`{"name": "x", "other": 1}`:  "try takes cursor, mode, name, value",
		`[`:                          "unexpected end",
	} {
		if got := fmt.Sprint(tool.Call(t.Context(), json.RawMessage(arguments))); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q in it", arguments, got, want)
		}
	}
	if len(Read(nil)) == 0 {
		t.Error("no read tools")
	}
}
