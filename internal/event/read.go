package event

import (
	"cmp"
	"iter"

	"github.com/synapsee/synapsee/proto/pb"
)

// Read makes e the event in otlp, reusing e's memory. It leaves the ID of a log record or point unset.
func (e *Event) Read(kind Kind, origin *Origin, otlp []byte) {
	*e = Event{Origin: origin, Kind: kind, OTLP: otlp, Attrs: e.Attrs[:0]}
	switch kind {
	case Span:
		e.readSpan()
	case Log:
		e.readLog()
	case Point:
		e.readPoint()
	}
}

func (e *Event) readSpan() {
	for f := fieldsOf(e.OTLP); f.next(); {
		switch f.number {
		case spanAttributes:
			e.Attrs = append(e.Attrs, readAttr(f.bytes))
		case spanTraceID:
			e.TraceID = TraceIDOf(f.bytes)
		case spanSpanID:
			e.ID = spanIDOf(f.bytes)
		case spanParentID:
			e.ParentID = spanIDOf(f.bytes)
		case spanName:
			e.Name = text(f.bytes)
		case spanStart:
			e.Start = int64(f.scalar)
		case spanEnd:
			e.End = int64(f.scalar)
		case spanEvents:
			e.hasSpanEvents = true
		case spanStatus:
			e.readStatus(f.bytes)
		}
	}
}

func (e *Event) readStatus(status []byte) {
	for f := fieldsOf(status); f.next(); {
		switch f.number {
		case statusMessage:
			e.Status = text(f.bytes)
		case statusCode:
			e.Failed = f.scalar == statusCodeError
		}
	}
}

func readSpanEvent(message []byte) (noted SpanEvent) {
	for f := fieldsOf(message); f.next(); {
		switch f.number {
		case spanEventTime:
			noted.Time = int64(f.scalar)
		case spanEventName:
			noted.Name = text(f.bytes)
		case spanEventAttributes:
			noted.Attrs = append(noted.Attrs, readAttr(f.bytes))
		}
	}
	return noted
}

func (e *Event) readLog() {
	var observed int64
	for f := fieldsOf(e.OTLP); f.next(); {
		switch f.number {
		case logAttributes:
			e.Attrs = append(e.Attrs, readAttr(f.bytes))
		case logTime:
			e.Start = int64(f.scalar)
		case logObservedTime:
			observed = int64(f.scalar)
		case logSeverity:
			e.Severity = int(int32(f.scalar))
		case logBody:
			e.Body = f.bytes
		case logTraceID:
			e.TraceID = TraceIDOf(f.bytes)
		case logSpanID:
			e.ParentID = spanIDOf(f.bytes)
		case logEventName:
			e.Name = text(f.bytes)
		}
	}
	e.Start = cmp.Or(e.Start, observed)
	e.End = e.Start
	if e.Name == "" {
		e.Name = e.Attrs.String("event.name")
	}
}

func (e *Event) readPoint() {
	for f := fieldsOf(e.OTLP); f.next(); {
		if f.number == metricName {
			e.Name = text(f.bytes)
		}
		attributes := pointAttributes(f.number)
		if attributes == 0 {
			continue
		}
		for p := fieldsOf(lastBytes(f.bytes, dataPoints)); p.next(); {
			switch p.number {
			case attributes:
				e.Attrs = append(e.Attrs, readAttr(p.bytes))
			case pointStart:
				e.Start = int64(p.scalar)
			case pointTime:
				e.End = int64(p.scalar)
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
			var originHash uint64
			if kind != Span {
				originHash = hashOrigin(raw)
			}
			emit := func(otlp []byte) bool {
				e.Read(kind, origin, otlp)
				if kind != Span {
					e.ID = hashContent(kind, originHash, otlp)
				}
				return yield(&e)
			}
			for f := fieldsOf(members); f.next(); {
				if f.number != groupMembers {
					continue
				}
				if (kind == Point && !eachPoint(f.bytes, emit)) || (kind != Point && !emit(f.bytes)) {
					return
				}
			}
		}
	}
}

// scopesOf lists each ScopeSpans, ScopeLogs or ScopeMetrics of a request.
func scopesOf(request []byte) iter.Seq2[*pb.Origin, []byte] {
	return func(yield func(*pb.Origin, []byte) bool) {
		for r := fieldsOf(request); r.next(); {
			if r.number != requestResources {
				continue
			}
			resource, schema := lastBytes(r.bytes, groupOwner), lastBytes(r.bytes, groupSchemaURL)
			for s := fieldsOf(r.bytes); s.next(); {
				if s.number == groupMembers && !yield(&pb.Origin{
					Resource: resource, ResourceSchemaUrl: schema,
					Scope: lastBytes(s.bytes, groupOwner), ScopeSchemaUrl: lastBytes(s.bytes, groupSchemaURL),
				}, s.bytes) {
					return
				}
			}
		}
	}
}

// eachPoint emits a copy of the metric for each of its points.
func eachPoint(metric []byte, emit func([]byte) bool) bool {
	head, data := without(metric, func(number uint64) bool { return pointAttributes(number) != 0 })
	dataHead, _ := without(data.bytes, func(number uint64) bool { return number == dataPoints })
	for f := fieldsOf(data.bytes); f.next(); {
		if f.number != dataPoints {
			continue
		}
		alone := append(appendBytesField(nil, dataPoints, f.bytes), dataHead...)
		if !emit(appendBytesField(head[:len(head):len(head)], data.number, alone)) {
			return false
		}
	}
	return true
}

// without copies a message less some fields, and gives the last of those.
func without(message []byte, drop func(number uint64) bool) (kept []byte, dropped fields) {
	f := fieldsOf(message)
	for before := f.rest; f.next(); before = f.rest {
		if drop(f.number) {
			dropped = f
		} else {
			kept = append(kept, before[:len(before)-len(f.rest)]...)
		}
	}
	return kept, dropped
}
