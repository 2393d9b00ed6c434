package event

import (
	"encoding/binary"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
)

// RequestWriter puts events of one kind into an OTLP export request, from which InRequest gives them back with the
// same IDs. The zero value is ready.
type RequestWriter struct {
	request []byte
	// members are the events of origin that are not in request yet. resource and scope are the fields around them.
	origin                   *Origin
	members, resource, scope []byte
}

// Add copies an event.
func (w *RequestWriter) Add(e *Event) {
	if e.Origin != w.origin {
		w.closeOrigin()
		w.origin = e.Origin
		w.resource = appendOwner(w.resource[:0], e.Raw.Resource, e.Raw.ResourceSchemaUrl)
		w.scope = appendOwner(w.scope[:0], e.Raw.Scope, e.Raw.ScopeSchemaUrl)
	}
	id := idField(*e)
	w.members = otlp.AppendHead(w.members, groupMembers, len(e.OTLP)+len(id))
	w.members = append(append(w.members, e.OTLP...), id...)
}

// Size is about that of the request so far.
func (w *RequestWriter) Size() int { return len(w.request) + len(w.members) }

// Take gives the request, which is valid until the next Add, and starts another.
func (w *RequestWriter) Take() []byte {
	w.closeOrigin()
	request := w.request
	w.request = request[:0]
	return request
}

func (w *RequestWriter) closeOrigin() {
	if w.origin == nil {
		return
	}
	scopeSize := len(w.scope) + len(w.members)
	resourceSize := len(w.resource) + protowire.SizeTag(groupMembers) + protowire.SizeBytes(scopeSize)
	w.request = append(otlp.AppendHead(w.request, requestResources, resourceSize), w.resource...)
	w.request = append(otlp.AppendHead(w.request, groupMembers, scopeSize), w.scope...)
	w.request = append(w.request, w.members...)
	w.origin, w.members = nil, w.members[:0]
}

func appendOwner(to, owner, schemaURL []byte) []byte {
	to = otlp.AppendBytes(to, groupOwner, owner)
	if len(schemaURL) > 0 {
		to = otlp.AppendBytes(to, groupSchemaURL, schemaURL)
	}
	return to
}

// idField gives the field that states an event's ID, or nil if its content gives that ID. Without it a masked event
// would count twice in a workspace that has it, and two that differed only in what was masked would become one.
func idField(e Event) []byte {
	stored := e.ID
	e.Identify()
	if e.ID == stored {
		return nil
	}
	value := binary.AppendUvarint(otlp.AppendTag(nil, valueInt, protowire.VarintType), uint64(stored))
	attribute := otlp.AppendBytes(otlp.AppendBytes(nil, keyValueKey, []byte(idKey)), keyValueValue, value)
	if e.Kind == Point {
		return otlp.AppendBytes(nil, metricMetadata, attribute)
	}
	return otlp.AppendBytes(nil, logAttributes, attribute)
}
