"""Pydantic AI, alone and as two services that share a trace."""

import asyncio
import os
import subprocess
import sys
import urllib.request
from collections.abc import Callable, Sequence

from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry import propagate, trace
from pydantic_ai import Agent, ModelRetry, RunContext
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from examples.scripted import Script, Story, call, installed, play, prompt, say, use
from examples.telemetry import export_spans, flush


def built_in() -> None:
    export_spans("pydantic-ai-example")
    Agent.instrument_all()


def doubled() -> None:
    """The client library is instrumented too, so two spans report each model call."""
    built_in()
    OpenAIInstrumentor().instrument()


def agent(url: str, name: str) -> Agent[None, str]:
    model = OpenAIChatModel("gpt-4o-mini", provider=OpenAIProvider(base_url=url, api_key="scripted"))
    return Agent(model, name=name, instructions=prompt(name, "Be brief."))


def delegation() -> Story:
    """planner's tool runs the agent forecaster, whose own tool fails once; they share a usage counter."""

    def run(url: str, session: str) -> None:
        planner, forecaster = agent(url, "planner"), agent(url, "forecaster")

        @forecaster.tool_plain
        def get_weather(city: str) -> str:
            """Get the weather in a city."""
            if city == "Zurich":
                raise ModelRetry("spell it Zürich")
            return "Snow."

        @planner.tool
        async def ask_forecaster(ctx: RunContext[None], question: str) -> str:
            """Ask the forecaster."""
            return (await forecaster.run(question, usage=ctx.usage)).output

        asyncio.run(planner.run("Plan a day in Zürich.", conversation_id=session))

    replies = {
        "planner": [use(call("ask_forecaster", question="Weather in Zürich?", starts="forecaster")), say("Go skiing.")],
        "forecaster": [
            use(call("get_weather", city="Zurich", ok=False)),
            use(call("get_weather", city="Zürich")),
            say("It snows."),
        ],
    }
    return Story(Script(replies), run)


def two_services() -> Story:
    """shopper's tool calls another service over HTTP, where the LangGraph agent stock_keeper joins the same trace."""

    def run(url: str, session: str) -> None:
        shopper = agent(url, "shopper")
        command = [sys.executable, os.path.join(os.path.dirname(__file__), "warehouse.py"), url]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as warehouse:
            assert warehouse.stdout is not None
            address = warehouse.stdout.readline().strip()

            @shopper.tool_plain
            def ask_warehouse(question: str) -> str:
                """Ask the warehouse."""
                attributes = {"http.request.method": "POST", "url.full": address}
                with trace.get_tracer("shop").start_as_current_span(
                    "POST", kind=trace.SpanKind.CLIENT, attributes=attributes
                ):
                    headers: dict[str, str] = {}
                    propagate.inject(headers)
                    with urllib.request.urlopen(urllib.request.Request(address, question.encode(), headers)) as answer:
                        return str(answer.read().decode())

            asyncio.run(shopper.run("Can I have a kettle?", conversation_id=session))

    replies = {
        "shopper": [
            use(call("ask_warehouse", question="Any kettles?", starts="stock_keeper")),
            say("Yes, we have four."),
        ],
        "stock_keeper": [use(call("count_stock", item="kettle")), say("Four.")],
    }
    return Story(Script(replies), run)


def main(stories: Sequence[Callable[[], Story]]) -> None:
    play(
        "pydantic-ai",
        installed("pydantic-ai-slim"),
        {"built-in": built_in, "doubled": doubled},
        stories,
        flush,
    )


if __name__ == "__main__":
    main([delegation, two_services])
