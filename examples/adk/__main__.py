"""Run with `python -m examples.adk`. Each function below is all that one instrumentation needs."""

import os
from collections.abc import Callable, Sequence

from examples.scripted import Story, installed, play
from examples.telemetry import export_spans, flush

from .stories import STORIES

SERVICE = "adk-example"


def no_content() -> None:
    export_spans(SERVICE)  # ADK traces itself through the global provider


def built_in() -> None:
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "SPAN_ONLY"  # prompts, arguments and results
    export_spans(SERVICE)


def schema_1() -> None:
    os.environ["ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN"] = "1"  # the format of earlier releases
    export_spans(SERVICE)


def openinference() -> None:
    from openinference.instrumentation.google_adk import GoogleADKInstrumentor

    GoogleADKInstrumentor().instrument(tracer_provider=export_spans(SERVICE))


def main(stories: Sequence[Callable[[], Story]]) -> None:
    play(
        "adk",
        installed("google-adk", "openinference-instrumentation-google-adk"),
        {"built-in": built_in, "no-content": no_content, "schema-1": schema_1, "openinference": openinference},
        stories,
        flush,
    )


if __name__ == "__main__":
    main(STORIES)
