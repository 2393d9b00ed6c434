"""OpenTelemetry set-up. The endpoint, protocol and headers come from the standard OTEL_* variables."""

import os

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter as GrpcExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor


def export_spans(service: str) -> TracerProvider:
    """Installs a global tracer provider, which flushes when the process exits."""
    provider = TracerProvider(
        resource=Resource.create({"service.name": os.environ.get("OTEL_SERVICE_NAME", service)}),
        # OpenInference spends several attributes on each message; the default of 128 cuts long conversations.
        span_limits=SpanLimits(max_span_attributes=10_000),
    )
    grpc = os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL") == "grpc"
    provider.add_span_processor(BatchSpanProcessor(GrpcExporter() if grpc else HttpExporter()))
    trace.set_tracer_provider(provider)
    return provider


def flush() -> None:
    """Sends the spans that are still queued."""
    provider = trace.get_tracer_provider()
    assert isinstance(provider, TracerProvider), "export_spans comes first"
    provider.force_flush()
