package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	_ "google.golang.org/grpc/encoding/gzip"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/synapsee/synapsee/internal/base/ops"
	"github.com/synapsee/synapsee/internal/base/workspace"
	"github.com/synapsee/synapsee/internal/telemetry/otlp"
	"github.com/synapsee/synapsee/internal/telemetry/source"
)

// sourceKey is the metadata key that names a source, as the path does over HTTP.
const sourceKey = "synapsee-source"

// maxReceiving bounds how many messages gRPC assembles at once. It does not tell a message's size beforehand,
// so this is what bounds their memory until they are whole and come under the budget.
const maxReceiving = 4

var grpcServices = [...]string{
	otlp.Traces:  "opentelemetry.proto.collector.trace.v1.TraceService",
	otlp.Logs:    "opentelemetry.proto.collector.logs.v1.LogsService",
	otlp.Metrics: "opentelemetry.proto.collector.metrics.v1.MetricsService",
}

func (g *Gateway) serveGRPC(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	options := []grpc.ServerOption{
		grpc.ForceServerCodecV2(rawCodec{}),
		grpc.MaxRecvMsgSize(otlp.MaxRequestBytes),
		// A call that waits for its turn holds one window at most.
		grpc.MaxConcurrentStreams(64),
		grpc.StaticStreamWindowSize(1 << 20),
		grpc.StaticConnWindowSize(8 << 20),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second,
			PermitWithoutStream: true}),
		grpc.InTapHandle(func(ctx context.Context, _ *tap.Info) (context.Context, error) {
			limited, cancel := context.WithTimeout(ctx, receiveTimeout)
			context.AfterFunc(ctx, cancel)
			return limited, nil
		}),
	}
	tlsConfig, err := g.deps.TLS.Load()
	if err != nil {
		return err
	}
	if tlsConfig != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(tlsConfig)))
	}
	server := grpc.NewServer(options...)
	receiving := make(chan struct{}, maxReceiving)
	for _, signal := range otlp.Signals {
		// A stream of one message is a unary call on the wire, and lets the handler refuse before receiving.
		export := grpc.StreamDesc{StreamName: "Export", Handler: g.grpcExport(signal, receiving)}
		server.RegisterService(&grpc.ServiceDesc{
			ServiceName: grpcServices[signal], Streams: []grpc.StreamDesc{export},
		}, nil)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		server.Stop()
		return fmt.Errorf("serve %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	giveUp := time.AfterFunc(ops.DrainTimeout, server.Stop)
	defer giveUp.Stop()
	server.GracefulStop()
	return nil
}

func (g *Gateway) grpcExport(signal otlp.Signal, receiving chan struct{}) grpc.StreamHandler {
	return func(_ any, stream grpc.ServerStream) error {
		header := func(key string) string { return cmp.Or(metadata.ValueFromIncomingContext(stream.Context(), key)...) }
		from, _ := peer.FromContext(stream.Context()) // every call has one
		report, f := g.export(stream.Context(), request{
			protocol: "grpc", source: cmp.Or(header(sourceKey), source.Default), signal: signal,
			authorization: header("authorization"), workspaceHeader: header(workspace.Header),
			userAgent: header("user-agent"), address: from.Addr.String(),
			read: func(memory *lease) ([]byte, *failure) { return receive(stream, receiving, memory) },
		})
		if f != nil {
			return f.rpcStatus().Err()
		}
		return stream.SendMsg(protoResponse(report))
	}
}

func receive(stream grpc.ServerStream, receiving chan struct{}, memory *lease) ([]byte, *failure) {
	select {
	case receiving <- struct{}{}:
		defer func() { <-receiving }()
	case <-time.After(produceTimeout):
		return nil, errBusy
	}
	message := rawMessage{memory: memory}
	switch err := stream.RecvMsg(&message); status.Code(err) {
	case codes.OK:
		if message.body == nil {
			return nil, errBusy
		}
		return message.body, nil
	case codes.ResourceExhausted:
		return nil, errTooLarge
	case codes.Canceled, codes.DeadlineExceeded, codes.Unavailable:
		return nil, errCutShort
	default:
		return nil, fail(http.StatusBadRequest, "%s", status.Convert(err).Message())
	}
}

// rawMessage receives a message's bytes. body stays nil if the budget has no room for them.
type rawMessage struct {
	memory *lease
	body   []byte
}

// rawCodec leaves messages in their wire form.
type rawCodec struct{}

func (rawCodec) Name() string { return "proto" }

func (rawCodec) Marshal(v any) (mem.BufferSlice, error) {
	return mem.BufferSlice{mem.SliceBuffer(v.([]byte))}, nil
}

func (rawCodec) Unmarshal(data mem.BufferSlice, v any) error {
	message, size := v.(*rawMessage), data.Len()
	if buf := message.memory.buffer(size); buf != nil {
		message.body = buf[:data.CopyTo(buf[:size])]
	}
	return nil
}
