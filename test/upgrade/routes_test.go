package upgrade_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/synapsee/synapsee/test/stack"
)

type openAPI struct {
	Paths      map[string]map[string]*operation
	Components struct{ Schemas map[string]*schema }
}

type operation struct {
	OperationID string
	Role        string `json:"x-role"`
	Parameters  []parameter
	RequestBody body
	Responses   map[string]body
}

type parameter struct {
	Name, In string
	Required bool
	Schema   *schema
}

type body struct {
	Required         bool
	Content, Headers map[string]struct{ Schema *schema }
}

// routes gives the operations by their method and path.
func (d openAPI) routes() map[string]*operation {
	routes := map[string]*operation{}
	for path, methods := range d.Paths {
		for method, op := range methods {
			routes[strings.ToUpper(method)+" "+path] = op
		}
	}
	return routes
}

// inputs puts all that a caller sends in one schema.
func (op *operation) inputs() *schema {
	all := &schema{Properties: map[string]*schema{}}
	for _, p := range op.Parameters {
		all.Properties[p.In+"."+p.Name] = p.Schema
		if p.Required {
			all.Required = append(all.Required, p.In+"."+p.Name)
		}
	}
	for mediaType, content := range op.RequestBody.Content {
		all.Properties[mediaType] = content.Schema
	}
	if op.RequestBody.Required {
		all.Required = append(all.Required, "body")
	}
	return all
}

// outputs puts all that a caller may get in one schema.
func (op *operation) outputs() *schema {
	all := &schema{Properties: map[string]*schema{}}
	for status, response := range op.Responses {
		parts := map[string]*schema{}
		for mediaType, content := range response.Content {
			parts[mediaType] = content.Schema
		}
		for name, header := range response.Headers {
			parts["header."+name] = header.Schema
		}
		all.Properties[status] = &schema{Properties: parts}
	}
	return all
}

func compareRoutes(released, today openAPI) (r report) {
	roles := []string{"anyone", "usage", "read", "write", "admin"}
	outputs := schemaCheck{report: &r, released: released.Components.Schemas, today: today.Components.Schemas}
	inputs := outputs
	inputs.input = true
	routes := today.routes()
	for route, old := range released.routes() {
		now := routes[route]
		if now == nil {
			r.add(route, "is gone")
			continue
		}
		if now.OperationID != old.OperationID {
			r.add(route, "is named %s in generated clients, and was %s", now.OperationID, old.OperationID)
		}
		if !slices.Contains(roles[:slices.Index(roles, old.Role)+1], now.Role) {
			r.add(route, "needs the role %s, and needed %s", now.Role, old.Role)
		}
		inputs.compare(route+" request", old.inputs(), now.inputs())
		outputs.compare(route+" response", old.outputs(), now.outputs())
	}
	return r
}

func TestRoutesRemain(t *testing.T) {
	released := parse[openAPI](t, run(t, releaseBinary(t), "openapi"))
	today := parse[openAPI](t, run(t, stack.Binary(t), "openapi"))
	check(t, compareRoutes(released, today).err())
}

func TestChangedRoutesAreNoticed(t *testing.T) {
	document := run(t, releaseBinary(t), "openapi")
	list := func(d openAPI) *operation { return d.Paths["/api/v1/sessions"]["get"] }
	for want, change := range map[string]func(openAPI){
		"": func(d openAPI) {
			d.Paths["/api/v1/more"] = d.Paths["/api/v1/sessions"]
			d.Components.Schemas["Status"].Properties["more"] = &schema{}
		},
		"PATCH /api/v1/settings: is gone": func(d openAPI) { delete(d.Paths["/api/v1/settings"], "patch") },
		"is named other":                  func(d openAPI) { list(d).OperationID = "other" },
		"needs the role read":             func(d openAPI) { list(d).Role = "read" },
		"query.runtime: is gone":          func(d openAPI) { list(d).Parameters = nil },
		"query.limit: is newly required": func(d openAPI) {
			list(d).Parameters = append(list(d).Parameters, parameter{Name: "limit", In: "query", Required: true})
		},
		"request.body: is newly required": func(d openAPI) { list(d).RequestBody.Required = true },
		"response.200: is gone":           func(d openAPI) { delete(list(d).Responses, "200") },
		"header.Content-Disposition: is gone": func(d openAPI) {
			clear(d.Paths["/api/v1/usage.csv"]["get"].Responses["200"].Headers)
		},
		"POST /api/v1/keys request.application/json.role: is gone": func(d openAPI) {
			delete(d.Components.Schemas["KeySpec"].Properties, "role")
		},
		"items[].analysis.outcome: is gone": func(d openAPI) {
			delete(d.Components.Schemas["Analysis"].Properties, "outcome")
		},
	} {
		t.Run(want, func(t *testing.T) {
			changed := parse[openAPI](t, document)
			change(changed)
			compareRoutes(parse[openAPI](t, document), changed).expect(t, want)
		})
	}
}
