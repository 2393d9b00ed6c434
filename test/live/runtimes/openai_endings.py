"""Runs of the OpenAI Agents SDK that crash, and runs that only pause, stop or recover."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from agents import (
    Agent,
    AgentHooks,
    GuardrailFunctionOutput,
    InputGuardrail,
    OpenAIResponsesModel,
    OutputGuardrail,
    Runner,
    function_tool,
)
from openai import AsyncOpenAI
from opentelemetry import trace

from endings import (
    ANSWER,
    COMPLETED,
    HALF_ANSWER,
    QUESTION,
    UNKNOWN,
    crash,
    look_up,
    lookup_order,
    script,
    throw,
)
from examples.scripted import Script, Story, break_off, prompt, say, stall
from openai_agents import main

TURN = "turn|unknown"


def clerk(url: str, **options: Any) -> Agent[None]:
    model = OpenAIResponsesModel("gpt-4o-mini", AsyncOpenAI(base_url=url, api_key="scripted"))
    options.setdefault("tools", [function_tool(lookup_order)])
    return Agent(name="clerk", instructions=prompt("clerk", "Help the customer."), model=model, **options)


def request(handle: Callable[[str], Awaitable[object]]) -> Callable[[str, str], None]:
    """Names the session with a span that ends well, as that of a server that catches errors does.

    So a crash has to show in the SDK's own spans.
    """

    async def serve(url: str, session: str) -> None:
        with trace.get_tracer("app").start_as_current_span(
            "request", attributes={"session.id": session}, record_exception=False, set_status_on_exception=False
        ):
            await handle(url)

    return lambda url, session: asyncio.run(serve(url, session))


def asking(**options: Any) -> Callable[[str, str], None]:
    return request(lambda url: Runner.run(clerk(url, **options), QUESTION))


def trip(*_: object) -> GuardrailFunctionOutput:
    return GuardrailFunctionOutput(output_info=None, tripwire_triggered=True)


def workflow_throws() -> Story:
    """The application's span support throws after clerk has answered."""

    async def handle(url: str) -> None:
        with trace.get_tracer("app").start_as_current_span("support"):
            await Runner.run(clerk(url), QUESTION)
            throw()

    return Story(script(say(ANSWER)), request(handle), crash("support"))


def hook_throws_first() -> Story:
    """clerk's hook throws before any model call."""

    class Hooks(AgentHooks[None]):
        async def on_start(self, context: Any, agent: Any) -> None:
            throw()

    return Story(script(), asking(hooks=Hooks()), crash("clerk"))


def hook_throws_last() -> Story:
    """clerk's hook throws after the answer."""

    class Hooks(AgentHooks[None]):
        async def on_end(self, context: Any, agent: Any, output: Any) -> None:
            throw()

    return Story(script(say(ANSWER)), asking(hooks=Hooks()), crash("clerk"))


def tool_throws() -> Story:
    """clerk's tool throws, and nothing catches the error."""

    @function_tool(failure_error_function=None)
    def lookup_order(order: str) -> str:
        """Look up an order."""
        throw()

    return Story(script(look_up(ok=False)), asking(tools=[lookup_order]), crash("lookup_order"))


def step_limit() -> Story:
    """clerk reaches max_turns."""
    run = request(lambda url: Runner.run(clerk(url), QUESTION, max_turns=1))
    return Story(script(look_up()), run, crash("clerk", "Max turns exceeded"))


def input_guardrail_trips() -> Story:
    """The guardrail on_topic stops the question."""
    guardrail = InputGuardrail[None](trip, "on_topic", run_in_parallel=False)
    return Story(Script({}, silent=["clerk"]), asking(input_guardrails=[guardrail]), crash(TURN, "on_topic"))


def reply_refused() -> Story:
    """clerk's answer is not the JSON that its output type asks for."""
    return Story(script(say(ANSWER)), asking(output_type=list[str]), crash(TURN, "Invalid JSON"))


def output_guardrail_trips() -> Story:
    """The guardrail polite stops the answer."""
    run = asking(output_guardrails=[OutputGuardrail(trip, "polite")])
    return Story(script(say(ANSWER)), run, crash("clerk", "polite"))


def guardrail_throws() -> Story:
    """The guardrail polite throws."""
    return Story(script(say(ANSWER)), asking(output_guardrails=[OutputGuardrail(throw, "polite")]), crash("clerk"))


def stream_breaks() -> Story:
    """The model's stream breaks after two words."""

    async def handle(url: str) -> None:
        async for _ in Runner.run_streamed(clerk(url), QUESTION).stream_events():
            pass

    return Story(
        script(look_up(), break_off(HALF_ANSWER)), request(handle), crash("(?i)response|chat", "Connection error")
    )


def stream_left() -> Story:
    """The caller cancels the run after the model's first word."""

    async def handle(url: str) -> None:
        result = Runner.run_streamed(clerk(url), QUESTION)
        async for event in result.stream_events():
            if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                result.cancel()
        await asyncio.sleep(0.05)  # for the cancelled task to end its spans

    return Story(script(stall(HALF_ANSWER)), request(handle), UNKNOWN)


def run_retried() -> Story:
    """clerk reaches max_turns, and the application's second try works."""

    async def handle(url: str) -> None:
        try:
            await Runner.run(clerk(url), QUESTION, max_turns=1)
        except Exception:
            await Runner.run(clerk(url), QUESTION)

    return Story(script(look_up(), say(ANSWER)), request(handle), COMPLETED)


def error_caught() -> Story:
    """clerk reaches max_turns, and the run's error handler answers in its place. The SDK marks the run all the same."""
    handlers: Any = {"max_turns": lambda _: "Sorry, please try again."}
    run = request(lambda url: Runner.run(clerk(url), QUESTION, max_turns=1, error_handlers=handlers))
    return Story(script(look_up()), run, COMPLETED, {"any": crash("clerk", "Max turns exceeded")})


def awaits_approval() -> Story:
    """clerk's tool needs a person's approval, and nobody has answered yet."""
    return Story(script(look_up()), asking(tools=[function_tool(lookup_order, needs_approval=True)]), UNKNOWN)


def approved() -> Story:
    """clerk's tool needs a person's approval, and gets it. OpenInference does not trace a resumed run."""

    async def handle(url: str) -> None:
        agent = clerk(url, tools=[function_tool(lookup_order, needs_approval=True)])
        paused = await Runner.run(agent, QUESTION)
        state = paused.to_state()
        state.approve(paused.interruptions[0])
        await Runner.run(agent, state)

    return Story(script(look_up(), say(ANSWER)), request(handle), COMPLETED, {"openinference": UNKNOWN})


main(
    [workflow_throws, hook_throws_first, hook_throws_last, tool_throws, step_limit, input_guardrail_trips]
    + [output_guardrail_trips, guardrail_throws, stream_breaks, stream_left, run_retried, error_caught]
    + [reply_refused, awaits_approval, approved]
)
