package event

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
)

// TraceID is an OTLP trace id; the zero value is none.
type TraceID [16]byte

// SpanID is an OTLP span id; zero is none.
type SpanID uint64

// TraceIDOf takes bytes of any other length than 16 as no id.
func TraceIDOf(b []byte) TraceID {
	if len(b) != len(TraceID{}) {
		return TraceID{}
	}
	return TraceID(b)
}

func spanIDOf(b []byte) SpanID {
	if len(b) != 8 {
		return 0
	}
	return SpanID(binary.BigEndian.Uint64(b))
}

func (id TraceID) IsZero() bool { return id == TraceID{} }

// String is lower-case hex, or empty for no id.
func (id TraceID) String() string {
	if id.IsZero() {
		return ""
	}
	return hex.EncodeToString(id[:])
}

// String is lower-case hex, or empty for no id.
func (id SpanID) String() string {
	if id == 0 {
		return ""
	}
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], uint64(id))
	return hex.EncodeToString(b[:])
}

func (id TraceID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }
func (id SpanID) MarshalText() ([]byte, error)  { return []byte(id.String()), nil }

// UnmarshalText reads hex of either case; empty text is no id.
func (id *TraceID) UnmarshalText(text []byte) error {
	b, err := decodeID("trace", text, 16)
	*id = TraceIDOf(b)
	return err
}

// UnmarshalText reads hex of either case; empty text is no id.
func (id *SpanID) UnmarshalText(text []byte) error {
	b, err := decodeID("span", text, 8)
	*id = spanIDOf(b)
	return err
}

func decodeID(kind string, text []byte, size int) ([]byte, error) {
	b, err := hex.DecodeString(string(text))
	if err != nil || (len(b) != size && len(b) != 0) {
		return nil, fmt.Errorf("a %s id is %d hex digits", kind, 2*size)
	}
	return b, nil
}
