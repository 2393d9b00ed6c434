package event

// A shape says which fields of an OTLP message hold text or further messages. One description serves
// every walk that must see a whole event: hashing, finding its text, and rewriting it.
type shape struct {
	messages [16]*shape
	// text marks the fields that hold what a person or a model wrote.
	text [16]bool
}

func (s *shape) message(number uint64) *shape {
	if number >= uint64(len(s.messages)) {
		return nil
	}
	return s.messages[number]
}

func (s *shape) isText(number uint64) bool { return number < uint64(len(s.text)) && s.text[number] }

type nested = [16]*shape

var (
	valueShape    = &shape{text: [16]bool{valueString: true, valueBytes: true}}
	keyValueShape = &shape{messages: nested{keyValueValue: valueShape}}

	resourceShape = attributesAt(resourceAttributes)
	scopeShape    = attributesAt(scopeAttributes)

	shapeOf = [...]*shape{
		Span: {
			text: [16]bool{spanName: true},
			messages: nested{
				spanAttributes: keyValueShape,
				spanEvents:     {text: [16]bool{spanEventName: true}, messages: nested{spanEventAttributes: keyValueShape}},
				spanLinks:      attributesAt(linkAttributes),
				spanStatus:     {text: [16]bool{statusMessage: true}},
			},
		},
		Log: {messages: nested{logBody: valueShape, logAttributes: keyValueShape}},
		Point: {messages: nested{
			metricGauge:       dataShape(metricGauge, 5),
			metricSum:         dataShape(metricSum, 5),
			metricHistogram:   dataShape(metricHistogram, 8),
			metricExponential: dataShape(metricExponential, 11),
			metricSummary:     {messages: nested{dataPoints: {messages: nested{6: {}, 7: keyValueShape}}}},
			12:                keyValueShape, // metadata
		}},
	}
)

// A value holds values, which a variable's initializer may not say.
func init() {
	valueShape.messages[valueArray] = &shape{messages: nested{listValues: valueShape}}
	valueShape.messages[valueMap] = attributesAt(listValues)
}

func attributesAt(number uint64) *shape {
	s := &shape{}
	s.messages[number] = keyValueShape
	return s
}

func dataShape(metricField, exemplars uint64) *shape {
	const exemplarAttributes = 7
	point := attributesAt(pointAttributes(metricField))
	point.messages[exemplars] = attributesAt(exemplarAttributes)
	return &shape{messages: nested{dataPoints: point}}
}
