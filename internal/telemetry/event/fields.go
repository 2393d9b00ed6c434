package event

// Field numbers of opentelemetry/proto, which are stable. They are constants so that readers can switch on them.
const (
	requestResources = 1 // and likewise for logs and metrics
	groupOwner       = 1 // the resource of a ResourceSpans, or the scope of a ScopeSpans
	groupMembers     = 2
	groupSchemaURL   = 3

	resourceAttributes = 1
	scopeName          = 1
	scopeVersion       = 2

	keyValueKey   = 1
	keyValueValue = 2
	listValues    = 1

	valueString = 1
	valueBool   = 2
	valueInt    = 3
	valueDouble = 4
	valueArray  = 5
	valueMap    = 6
	valueBytes  = 7

	spanTraceID    = 1
	spanSpanID     = 2
	spanParentID   = 4
	spanName       = 5
	spanKind       = 6
	spanStart      = 7
	spanEnd        = 8
	spanAttributes = 9
	spanEvents     = 11
	spanLinks      = 13
	spanStatus     = 15

	linkTraceID = 1
	linkSpanID  = 2

	spanEventTime       = 1
	spanEventName       = 2
	spanEventAttributes = 3
	statusMessage       = 2
	statusCode          = 3
	statusCodeError     = 2

	logTime         = 1
	logSeverity     = 2
	logBody         = 5
	logAttributes   = 6
	logTraceID      = 9
	logSpanID       = 10
	logObservedTime = 11
	logEventName    = 12

	metricName        = 1
	metricGauge       = 5
	metricSum         = 7
	metricHistogram   = 9
	metricExponential = 10
	metricSummary     = 11
	metricMetadata    = 12
	dataPoints        = 1
	pointStart        = 2
	pointTime         = 3
)

// pointAttributes gives the attributes' field in the points of a Metric's data field, or 0 for any other field.
func pointAttributes(metricField uint64) uint64 {
	switch metricField {
	case metricGauge, metricSum, metricSummary:
		return 7
	case metricHistogram:
		return 9
	case metricExponential:
		return 1
	}
	return 0
}
