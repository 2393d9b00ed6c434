"""Run with `python -m examples.langgraph`. Each function below is all that one instrumentation needs."""

import os
from collections.abc import Callable, Sequence

from langchain_core.tracers.langchain import wait_for_all_tracers

from examples.scripted import Story, installed, play
from examples.telemetry import export_spans, flush

from .stories import STORIES

SERVICE = "langgraph-example"


def openinference() -> None:
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument(tracer_provider=export_spans(SERVICE))


def langsmith() -> None:
    export_spans(SERVICE)
    os.environ.update(LANGSMITH_TRACING="true", LANGSMITH_TRACING_MODE="otel")  # "otel" sends nothing to LangSmith


def traceloop() -> None:
    from opentelemetry.instrumentation.langchain import LangchainInstrumentor

    LangchainInstrumentor().instrument(tracer_provider=export_spans(SERVICE))


def flush_all() -> None:
    wait_for_all_tracers()  # LangSmith makes its spans in a thread of its own
    flush()


def main(stories: Sequence[Callable[[], Story]]) -> None:
    play(
        "langgraph",
        installed(
            "langgraph",
            "langchain",
            "openinference-instrumentation-langchain",
            "langsmith",
            "opentelemetry-instrumentation-langchain",
        ),
        {"openinference": openinference, "langsmith": langsmith, "traceloop": traceloop},
        stories,
        flush_all,
        unreported={"traceloop": ["reasoning_tokens"]},
    )


if __name__ == "__main__":
    main(STORIES)
