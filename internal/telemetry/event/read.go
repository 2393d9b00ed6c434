package event

import (
	"cmp"
	"iter"

	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/proto/pb"
)

// Read makes e the event in data, reusing e's memory. A log record or point has no ID until Identify.
func (e *Event) Read(kind Kind, origin *Origin, data []byte) {
	*e = Event{Origin: origin, Kind: kind, OTLP: data, Attrs: e.Attrs[:0]}
	switch kind {
	case Span:
		e.readSpan()
	case Log:
		e.readLog()
	case Point:
		e.readPoint()
	}
	if origin != nil && origin.filing != nil {
		origin.filing.correct(e)
	}
}

func (e *Event) readSpan() {
	f := otlp.FieldsOf(e.OTLP)
	for f.Next() {
		switch f.Number {
		case spanAttributes:
			e.Attrs = append(e.Attrs, readAttr(f.Bytes))
		case spanTraceID:
			e.TraceID = TraceIDOf(f.Bytes)
		case spanSpanID:
			e.ID = spanIDOf(f.Bytes)
		case spanParentID:
			e.ParentID = spanIDOf(f.Bytes)
		case spanName:
			e.Name = text(f.Bytes)
		case spanStart:
			e.Start = int64(f.Scalar)
		case spanEnd:
			e.End = int64(f.Scalar)
		case spanEvents:
			e.hasSpanEvents = true
		case spanStatus:
			e.readStatus(f.Bytes)
		}
	}
}

func (e *Event) readStatus(status []byte) {
	f := otlp.FieldsOf(status)
	for f.Next() {
		switch f.Number {
		case statusMessage:
			e.Status = text(f.Bytes)
		case statusCode:
			e.Failed = f.Scalar == statusCodeError
		}
	}
}

func readSpanEvent(message []byte) (noted SpanEvent) {
	f := otlp.FieldsOf(message)
	for f.Next() {
		switch f.Number {
		case spanEventTime:
			noted.Time = int64(f.Scalar)
		case spanEventName:
			noted.Name = text(f.Bytes)
		case spanEventAttributes:
			noted.Attrs = append(noted.Attrs, readAttr(f.Bytes))
		}
	}
	return noted
}

func (e *Event) readLog() {
	var observed int64
	f := otlp.FieldsOf(e.OTLP)
	for f.Next() {
		switch f.Number {
		case logAttributes:
			e.Attrs = append(e.Attrs, readAttr(f.Bytes))
		case logTime:
			e.Start = int64(f.Scalar)
		case logObservedTime:
			observed = int64(f.Scalar)
		case logSeverity:
			e.Severity = int(int32(f.Scalar))
		case logBody:
			e.Body = f.Bytes
		case logTraceID:
			e.TraceID = TraceIDOf(f.Bytes)
		case logSpanID:
			e.ParentID = spanIDOf(f.Bytes)
		case logEventName:
			e.Name = text(f.Bytes)
		}
	}
	e.Start = cmp.Or(e.Start, observed)
	e.End = e.Start
	if e.Name == "" {
		e.Name = e.Attrs.String("event.name")
	}
}

func (e *Event) readPoint() {
	f := otlp.FieldsOf(e.OTLP)
	for f.Next() {
		if f.Number == metricName {
			e.Name = text(f.Bytes)
		}
		attributes := pointAttributes(f.Number)
		if attributes == 0 {
			continue
		}
		p := otlp.FieldsOf(otlp.LastField(f.Bytes, dataPoints))
		for p.Next() {
			switch p.Number {
			case attributes:
				e.Attrs = append(e.Attrs, readAttr(p.Bytes))
			case pointStart:
				e.Start = int64(p.Scalar)
			case pointTime:
				e.End = int64(p.Scalar)
			}
		}
	}
	e.Start = cmp.Or(e.Start, e.End)
}

// InRequest lists the events of an OTLP export request, each with its ID. It yields the same Event
// each time, so copy what must last; the bytes that it borrows stay valid as long as the request's.
func InRequest(kind Kind, topic string, request []byte) iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		var e Event
		for raw, members := range scopesOf(request) {
			origin := NewOrigin(topic, raw)
			emit := func(data []byte) bool {
				e.Read(kind, origin, data)
				e.Identify()
				return yield(&e)
			}
			f := otlp.FieldsOf(members)
			for f.Next() {
				if f.Number != groupMembers {
					continue
				}
				if (kind == Point && !eachPoint(f.Bytes, emit)) || (kind != Point && !emit(f.Bytes)) {
					return
				}
			}
		}
	}
}

// scopesOf lists each ScopeSpans, ScopeLogs or ScopeMetrics of a request.
func scopesOf(request []byte) iter.Seq2[*pb.Origin, []byte] {
	return func(yield func(*pb.Origin, []byte) bool) {
		r := otlp.FieldsOf(request)
		for r.Next() {
			if r.Number != requestResources {
				continue
			}
			resource, schema := otlp.LastField(r.Bytes, groupOwner), otlp.LastField(r.Bytes, groupSchemaURL)
			s := otlp.FieldsOf(r.Bytes)
			for s.Next() {
				if s.Number == groupMembers && !yield(&pb.Origin{
					Resource: resource, ResourceSchemaUrl: schema,
					Scope: otlp.LastField(s.Bytes, groupOwner), ScopeSchemaUrl: otlp.LastField(s.Bytes, groupSchemaURL),
				}, s.Bytes) {
					return
				}
			}
		}
	}
}

// eachPoint emits a copy of the metric for each of its points.
func eachPoint(metric []byte, emit func([]byte) bool) bool {
	head, data := without(metric, func(number uint64) bool { return pointAttributes(number) != 0 })
	dataHead, _ := without(data.Bytes, func(number uint64) bool { return number == dataPoints })
	f := otlp.FieldsOf(data.Bytes)
	for f.Next() {
		if f.Number != dataPoints {
			continue
		}
		alone := append(otlp.AppendBytes(nil, dataPoints, f.Bytes), dataHead...)
		if !emit(otlp.AppendBytes(head[:len(head):len(head)], data.Number, alone)) {
			return false
		}
	}
	return true
}

// without copies a message less some fields, and gives the last of those.
func without(message []byte, drop func(number uint64) bool) (kept []byte, dropped otlp.Fields) {
	f := otlp.FieldsOf(message)
	for before := f.Rest; f.Next(); before = f.Rest {
		if drop(f.Number) {
			dropped = f
		} else {
			kept = append(kept, before[:len(before)-len(f.Rest)]...)
		}
	}
	return kept, dropped
}
