package access_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/synapsee/synapsee/internal/apitypes/access"
)

// route is an operation of the OpenAPI document.
type route struct {
	id, method, path string
	role             access.Role
	parameters       []gjson.Result
	body             gjson.Result // its schema, if it takes one
}

func (r route) String() string { return fmt.Sprintf("%s %s (%s)", r.method, r.path, r.id) }

func readRoutes(t *testing.T, server string) (routes []route) {
	document := gjson.Parse(do(t, plain, http.MethodGet, server+"/openapi.json", nil).is(200).body)
	for pattern, item := range document.Get("paths").Map() {
		for method, o := range item.Map() {
			r := route{
				id: o.Get("operationId").Str, method: strings.ToUpper(method), path: pattern, role: access.Role(o.Get("x-role").Str),
				parameters: o.Get("parameters").Array(), body: o.Get("requestBody.content.application/json.schema"),
			}
			if name := r.body.Map()["$ref"].Str; name != "" {
				r.body = document.Get("components.schemas").Map()[path.Base(name)]
			}
			routes = append(routes, r)
		}
	}
	slices.SortFunc(routes, func(a, b route) int { return cmp.Compare(a.String(), b.String()) })
	return routes
}

// request is a route with its blanks filled in.
type request struct {
	route
	url  string
	body any
}

// fill uses a tenant's ids. It fails the test for what it must fill and cannot.
func (r route) fill(w *tenant) request {
	w.t.Helper()
	find := func(name, segment string, required bool) any {
		w.t.Helper()
		for _, key := range []string{r.id + "." + name, segment + "/" + name, name} {
			if value := values[key]; value != nil {
				return value(w)
			}
		}
		if key := r.id + "." + name; required {
			if segment != "" {
				key = segment + "/" + name
			}
			w.t.Errorf("%s: no value for %q. Add this line to values in test/access/fill_test.go (tenant.fetch gets an id that the server makes):\n\t%q: fixed(...),", r, name, key)
		}
		return nil
	}
	filled, query := r.path, url.Values{}
	for _, p := range r.parameters {
		switch name := p.Get("name").Str; p.Get("in").Str {
		case "path":
			before, _, _ := strings.Cut(r.path, "/{"+name+"}")
			filled = strings.Replace(filled, "{"+name+"}", url.PathEscape(fmt.Sprint(find(name, path.Base(before), true))), 1)
		case "query":
			if value := find(name, "", p.Get("required").Bool()); value != nil {
				query.Set(name, fmt.Sprint(value))
			}
		}
	}
	filledIn := request{route: r, url: w.stack.API + filled + "?" + query.Encode()}
	if !r.body.Exists() {
		return filledIn
	}
	body, required := map[string]any{}, r.body.Get("required").Array()
	for name := range r.body.Get("properties").Map() {
		// An optional field is filled only where the route is named, since such fields often exclude each other.
		if values[r.id+"."+name] != nil || slices.ContainsFunc(required, func(field gjson.Result) bool { return field.Str == name }) {
			body[name] = find(name, "", true)
		}
	}
	if len(body) == 0 {
		w.t.Errorf("%s: no value for any field of its body. Add this line to values in test/access/fill_test.go:\n\t\"%s.FIELD\": fixed(...),", r, r.id)
	}
	filledIn.body = body
	return filledIn
}

func (r request) send(t *testing.T, headers ...string) answer {
	t.Helper()
	return do(t, plain, r.method, r.url, r.body, headers...)
}
