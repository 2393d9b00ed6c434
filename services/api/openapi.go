package api

import (
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

func init() { huma.DefaultArrayNullable = false } // the library has no other way to say so

// Document gives what /openapi.json serves, without a server.
func Document() *huma.OpenAPI {
	var s Server
	s.registerRoutes()
	return s.api.OpenAPI()
}

func (s *Server) registerRoutes() {
	config := huma.DefaultConfig("Synapsee", "1")
	config.Info.Description = "What AI agents did together. A key names the workspace; on a server without keys the " +
		"header Synapsee-Workspace does."
	config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", nil
	config.RejectUnknownQueryParameters = true // a misspelt filter would otherwise select everything
	config.Transformers = append(config.Transformers, withoutSecrets, inPlainWords)
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaNamer())
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{"key": {}}, {}}
	s.mux = http.NewServeMux()
	s.api = humago.New(s.mux, config)
	for _, register := range groups {
		register(s)
	}
}

// schemaNamer names a schema as its Go type, and puts the package in front where an earlier type took that name.
func schemaNamer() func(reflect.Type, string) string {
	owners := map[string]reflect.Type{}
	return func(t reflect.Type, hint string) string {
		name := huma.DefaultSchemaNamer(t, hint)
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || t.Name() == "" {
			return name
		}
		for owners[name] != nil && owners[name] != t {
			pkg := path.Base(t.PkgPath())
			name = strings.ToUpper(pkg[:1]) + pkg[1:] + name
		}
		owners[name] = t
		return name
	}
}
