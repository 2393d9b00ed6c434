package gateway

import (
	"encoding/json"
	"net/http"

	"github.com/synapsee/synapsee/internal/base/workspace"
)

const (
	// langfusePrefix is what Langfuse's SDKs put between their host and /v1/traces.
	langfusePrefix = "/api/public/otel"
	// langfuseProjects is what their auth_check asks for. It throws unless there is a project.
	langfuseProjects = "/api/public/projects"
)

// serveProjects gives the sender's workspace as its one project.
func (g *Gateway) serveProjects(w http.ResponseWriter, r *http.Request) {
	name, f := g.authorize(r.Context(), r.Header.Get("Authorization"), r.Header.Get(workspace.Header))
	if f != nil {
		writeFailure(w, typeJSON, f)
		return
	}
	type object = map[string]any
	project := object{
		"id": name, "name": name, "metadata": object{}, "organization": object{"id": "synapsee", "name": "Synapsee"},
	}
	w.Header().Set("Content-Type", typeJSON)
	_ = json.NewEncoder(w).Encode(object{"data": []object{project}}) // fails only if the sender has gone
}
