"""The OpenAI Agents SDK, over the Responses API."""

import asyncio
from collections.abc import Callable, Sequence

from agents import Agent, OpenAIResponsesModel, RunConfig, Runner, Tool, function_tool, set_trace_processors
from openai import AsyncOpenAI
from openinference.instrumentation.openai import OpenAIInstrumentor
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from opentelemetry import trace
from opentelemetry.instrumentation import openai_agents

from examples.scripted import Script, Story, call, handoff, installed, play, prompt, say, use
from examples.telemetry import export_spans, flush


def openinference() -> None:
    set_trace_processors([])  # the default processor uploads to OpenAI
    OpenAIAgentsInstrumentor().instrument(tracer_provider=export_spans("openai-agents-example"))


def opentelemetry() -> None:
    set_trace_processors([])
    openai_agents.OpenAIAgentsInstrumentor().instrument(tracer_provider=export_spans("openai-agents-example"))


def doubled() -> None:
    """The client library is instrumented too, so two spans report each model call."""
    openinference()
    OpenAIInstrumentor().instrument()


@function_tool
def find_flight(city: str) -> str:
    """Find a flight."""
    if city == "Atlantis":
        raise ValueError("no such airport")
    return f"Flight 12 to {city}."


def travel() -> Story:
    """triage hands off to Booking Agent, whose tool fails once and which calls translator as a tool."""

    def run(url: str, session: str) -> None:
        model = OpenAIResponsesModel("gpt-4o-mini", AsyncOpenAI(base_url=url, api_key="scripted"))

        def agent(name: str, *tools: Tool) -> Agent[None]:
            return Agent(name=name, instructions=prompt(name, "Help the traveller."), model=model, tools=list(tools))

        triage = agent("triage")
        triage.handoffs = [agent("Booking Agent", find_flight, agent("translator").as_tool("translate", "Translate."))]
        with trace.get_tracer("app").start_as_current_span("request", attributes={"session.id": session}):
            asyncio.run(Runner.run(triage, "Book me a flight.", run_config=RunConfig(workflow_name="travel")))

    replies = {
        "triage": [use(handoff("transfer_to_booking_agent", "Booking Agent"))],
        "Booking Agent": [
            use(call("find_flight", city="Atlantis", ok=False)),
            use(call("find_flight", city="Kyoto")),
            use(call("translate", input="Flight 12", starts="translator")),
            say("Booked: 12便."),
        ],
        "translator": [say("12便")],
    }
    return Story(Script(replies), run)


def main(stories: Sequence[Callable[[], Story]]) -> None:
    play(
        "openai-agents",
        installed(
            "openai-agents",
            "openinference-instrumentation-openai-agents",
            "opentelemetry-instrumentation-openai-agents-v2",
        ),
        {"openinference": openinference, "opentelemetry": opentelemetry, "doubled": doubled},
        stories,
        flush,
        unreported={"opentelemetry": ["cache_read_tokens", "reasoning_tokens"]},
    )


if __name__ == "__main__":
    main([travel])
