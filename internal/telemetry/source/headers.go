package source

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/synapsee/synapsee/internal/base/workspace"
)

// The headers that the gateway sets. A Collector's records have none.
const (
	HeaderWorkspace = "synapsee-workspace"
	HeaderEncoding  = "synapsee-encoding"
	HeaderChecked   = "synapsee-checked"
	HeaderRefused   = "synapsee-refused"
	HeaderReason    = "synapsee-reason"
)

// Envelope is what is known of a record on a source topic besides its value.
type Envelope struct {
	Workspace string
	Encoding  Encoding
	// Checked says that the value has passed otlp.Check.
	Checked bool
	// Refused counts events that the gateway turned away; a request that could not be read counts as one.
	// The record's value holds what was accepted, and is empty if nothing was.
	Refused int
	Reason  string
}

// Headers returns the record headers that state e.
func (e Envelope) Headers() []kgo.RecordHeader {
	headers := []kgo.RecordHeader{
		{Key: HeaderWorkspace, Value: []byte(e.Workspace)},
		{Key: HeaderEncoding, Value: []byte(e.Encoding)},
	}
	if e.Checked {
		headers = append(headers, kgo.RecordHeader{Key: HeaderChecked})
	}
	if e.Refused > 0 {
		headers = append(headers,
			kgo.RecordHeader{Key: HeaderRefused, Value: strconv.AppendInt(nil, int64(e.Refused), 10)},
			kgo.RecordHeader{Key: HeaderReason, Value: []byte(e.Reason)})
	}
	return headers
}

// Envelope reads the headers of a record on t. What they leave out comes from the source's configuration.
func (t Topic) Envelope(headers []kgo.RecordHeader) (Envelope, error) {
	e := Envelope{Workspace: cmp.Or(t.Source.Workspace, workspace.Default), Encoding: cmp.Or(t.Source.Encoding, Proto)}
	for _, h := range headers {
		var err error
		switch h.Key {
		case HeaderWorkspace:
			e.Workspace = string(h.Value)
			err = workspace.Validate(e.Workspace)
		case HeaderEncoding:
			e.Encoding = Encoding(h.Value)
			err = e.Encoding.validate()
		case HeaderChecked:
			e.Checked = true
		case HeaderRefused:
			var count uint64
			count, err = strconv.ParseUint(string(h.Value), 10, 31)
			e.Refused = int(count)
		case HeaderReason:
			e.Reason = string(h.Value)
		}
		if err != nil {
			return Envelope{}, fmt.Errorf("header %s: %w", h.Key, err)
		}
	}
	return e, nil
}
