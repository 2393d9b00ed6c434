package event

// A Shape says which fields of an OTLP message hold text or further messages. One description serves
// every walk that must see a whole event: hashing, packing and masking.
type Shape struct {
	messages [16]*Shape
	text     [16]bool
}

// Message gives the shape of a field that is a message, else nil.
func (s *Shape) Message(number uint64) *Shape {
	if number >= uint64(len(s.messages)) {
		return nil
	}
	return s.messages[number]
}

// IsText tells the fields that hold what a person or a model wrote.
func (s *Shape) IsText(number uint64) bool { return number < uint64(len(s.text)) && s.text[number] }

// IsAttribute tells the shape of a KeyValue.
func (s *Shape) IsAttribute() bool { return s == keyValueShape }

// IsValue tells the shape of an AnyValue.
func (s *Shape) IsValue() bool { return s == valueShape }

// Shape is that of the kind's OTLP message.
func (k Kind) Shape() *Shape { return shapeOf[k] }

// OriginShape is that of a pb.Origin.
var OriginShape = &Shape{messages: nested{1: resourceShape, 2: scopeShape}}

type nested = [16]*Shape

var (
	valueShape    = &Shape{text: [16]bool{valueString: true, valueBytes: true}}
	keyValueShape = &Shape{messages: nested{keyValueValue: valueShape}}

	resourceShape = attributesAt(resourceAttributes)
	scopeShape    = attributesAt(scopeAttributes)

	shapeOf = [...]*Shape{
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
	valueShape.messages[valueArray] = &Shape{messages: nested{listValues: valueShape}}
	valueShape.messages[valueMap] = attributesAt(listValues)
}

func attributesAt(number uint64) *Shape {
	s := &Shape{}
	s.messages[number] = keyValueShape
	return s
}

func dataShape(metricField, exemplars uint64) *Shape {
	const exemplarAttributes = 7
	point := attributesAt(pointAttributes(metricField))
	point.messages[exemplars] = attributesAt(exemplarAttributes)
	return &Shape{messages: nested{dataPoints: point}}
}
