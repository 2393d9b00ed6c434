// Package tools defines what a model may ask of Synapsee, once for Heart and the MCP server.
//
// A tool reaches nothing but the public API, with the rights of whoever asks. Its reply is compact
// text within Budget that gives the ids to cite, and ends with a cursor if there is more.
package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// API is the public API as one caller sees it. apiclient.Options is one.
type API interface {
	Do(ctx context.Context, method, path string, in, out any) error
}

// A Tool is a function that a model can call.
type Tool struct {
	Name, Description string
	// Schema is that of its arguments.
	Schema *jsonschema.Schema
	// Writes says that a call may change something, and Overwrites that it may do more than add.
	Writes, Overwrites bool
	// Call checks the arguments and runs. Its error is meant for the model too.
	Call func(ctx context.Context, arguments json.RawMessage) (string, error)
}

// Read gives the tools that only read.
func Read(api API) []Tool {
	r := reader{api}
	return []Tool{
		r.listSessions(), r.getSession(), r.getConversation(), r.getTrace(), r.getSpan(),
		r.searchRuns(), r.getNetwork(), r.queryGraph(), r.querySQL(),
		r.listRecords(), r.getRecord(), r.getEvidence(), r.compare(), r.problems(), r.scores(),
	}
}

// Define makes a tool whose arguments are the fields of In. The tag jsonschema describes a field,
// the tag enum lists its values, and one without omitempty is required.
func Define[In any](name, description string, run func(context.Context, In) (string, error)) Tool {
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {}},
	})
	if err != nil {
		panic(err)
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[In]()) {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[key]
		if property == nil {
			continue
		}
		if len(property.Types) == 2 { // null and another, which not every model's API takes
			property.Type, property.Types = property.Types[1], nil
		}
		for value := range strings.FieldsSeq(field.Tag.Get("enum")) {
			property.Enum = append(property.Enum, value)
		}
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		panic(err)
	}
	return Tool{Name: name, Description: description, Schema: schema,
		Call: func(ctx context.Context, arguments json.RawMessage) (string, error) {
			var in In
			if err := decode(resolved, arguments, &in); err != nil {
				return "", fmt.Errorf("%s takes %s: %.500s", name,
					strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", "), err.Error())
			}
			if paged, is := any(&in).(interface{ takeBudget(context.Context) }); is {
				paged.takeBudget(ctx)
			}
			return run(ctx, in)
		}}
}

func decode(schema *jsonschema.Resolved, arguments json.RawMessage, in any) error {
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	var given map[string]any
	if err := json.Unmarshal(arguments, &given); err != nil {
		return err
	}
	// Models often fill in the arguments that they mean to leave out.
	maps.DeleteFunc(given, func(_ string, value any) bool { return value == nil || value == "" })
	if err := schema.Validate(given); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	return decoder.Decode(in)
}

// Path gives a path of the API with a query of names and values, of which the empty ones are left out.
func Path(route string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Add(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix("/api/v1"+route+"?"+query.Encode(), "?")
}

// Get reads a path.
func Get[T any](ctx context.Context, api API, path string) (out T, err error) {
	err = api.Do(ctx, http.MethodGet, path, nil, &out)
	return out, err
}

type reader struct{ api API }
