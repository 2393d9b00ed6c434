"""Pydantic AI runs that crash, and runs that only pause, stop or recover."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from opentelemetry import trace
from pydantic_ai import (
    Agent,
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    InstrumentationSettings,
    ModelRetry,
    RetryModelRequest,
    RunContext,
    UsageLimits,
)
from pydantic_ai.capabilities import Hooks
from pydantic_ai.exceptions import RunCancelled, SkipModelRequest, SkipToolExecution
from pydantic_ai.messages import ModelResponse, TextPart
from pydantic_ai.models.fallback import FallbackModel

from endings import ANSWER, COMPLETED, HALF_ANSWER, QUESTION, UNKNOWN, crash, look_up, lookup_order, script, throw
from examples.scripted import Story, break_off, say, stall
from examples.scripted.server import serve
from pydantic_agents import agent, main

PAUSES: Any = [str, DeferredToolRequests]


def clerk(url: str, tool: Callable[..., str] = lookup_order) -> Agent[None, str]:
    built = agent(url, "clerk")
    built.tool_plain(name="lookup_order")(tool)
    return built


def asking(build: Callable[[str], Agent[None, str]] = clerk, **options: Any) -> Callable[[str, str], None]:
    def run(url: str, session: str) -> None:
        asyncio.run(build(url).run(QUESTION, conversation_id=session, **options))

    return run


def workflow_throws() -> Story:
    """The application's span save, within support, throws after clerk has answered."""

    def run(url: str, session: str) -> None:
        tracer = trace.get_tracer("app")
        with tracer.start_as_current_span("support"):
            asking()(url, session)
            with tracer.start_as_current_span("save"):
                throw()

    return Story(script(say(ANSWER)), run, crash("save"))


def agent_throws() -> Story:
    """The function that writes clerk's instructions throws."""

    def build(url: str) -> Agent[None, str]:
        built = clerk(url)
        built.instructions(lambda: throw())
        return built

    return Story(script(), asking(build), crash("clerk"))


def tool_throws() -> Story:
    """clerk's tool throws, and nothing catches the error."""

    def broken(order: str) -> str:
        throw()

    return Story(script(look_up(ok=False)), asking(lambda url: clerk(url, broken)), crash("lookup_order"))


def step_limit() -> Story:
    """clerk reaches its request limit."""
    return Story(script(look_up()), asking(usage_limits=UsageLimits(request_limit=1)), crash("clerk", "request_limit"))


def validated(validator: Callable[[str], str]) -> Callable[[str, str], None]:
    def build(url: str) -> Agent[None, str]:
        built = clerk(url)
        built.output_validator(validator)
        return built

    return asking(build)


def whole_sentence(answer: str) -> str:
    if not answer.endswith("."):
        raise ModelRetry("Write a whole sentence.")
    return answer


def validator_throws() -> Story:
    """The validator of clerk's answer throws."""
    return Story(script(say(ANSWER)), validated(lambda answer: throw()), crash("clerk"))


def validator_refuses() -> Story:
    """The validator refuses clerk's answers until the retries run out."""
    return Story(script(say("Shipped"), say("Sent")), validated(whole_sentence), crash("clerk", "Exceeded maximum"))


def validator_satisfied() -> Story:
    """The validator refuses clerk's first answer, and takes the second."""
    return Story(script(say("Shipped"), say(ANSWER)), validated(whole_sentence), COMPLETED)


def streaming(leave: bool = False) -> Callable[[str, str], None]:
    async def converse(url: str, session: str) -> None:
        async with clerk(url).run_stream(QUESTION, conversation_id=session) as result:
            async for _ in result.stream_text(debounce_by=None):
                if leave:
                    break

    return lambda url, session: asyncio.run(converse(url, session))


def stream_breaks() -> Story:
    """The model's stream breaks after two words."""
    return Story(script(look_up(), break_off(HALF_ANSWER)), streaming(), crash("chat|ChatCompletion", "onnection"))


def stream_ends() -> Story:
    """The model's stream is read to its end."""
    return Story(script(say(ANSWER)), streaming(), COMPLETED)


def stream_left() -> Story:
    """The caller stops reading after the model's first word."""
    return Story(script(stall(HALF_ANSWER)), streaming(leave=True), UNKNOWN)


def cancelled() -> Story:
    """The application cancels the run from clerk's tool."""

    def build(url: str) -> Agent[None, str]:
        built = agent(url, "clerk")

        @built.tool
        async def lookup_order(ctx: RunContext[None], order: str) -> str:
            ctx.cancel()
            await asyncio.sleep(60)
            return ""

        return built

    def run(url: str, session: str) -> None:
        with suppress(RunCancelled):
            asking(build)(url, session)

    return Story(script(look_up(ok=False)), run, UNKNOWN)


def deferred() -> Story:
    """clerk's tool defers its result, which has not come yet."""

    def later(order: str) -> str:
        raise CallDeferred

    return Story(script(look_up()), asking(lambda url: clerk(url, later), output_type=PAUSES), UNKNOWN)


def approved() -> Story:
    """clerk's tool asks for a person's approval, and gets it."""
    pauses = [ApprovalRequired()]

    def guarded(order: str) -> str:
        if pauses:
            raise pauses.pop()
        return lookup_order(order)

    def run(url: str, session: str) -> None:
        built = clerk(url, guarded)
        paused = asyncio.run(built.run(QUESTION, conversation_id=session, output_type=PAUSES))
        results = DeferredToolResults(approvals={c.tool_call_id: True for c in paused.output.approvals})
        history = paused.all_messages()
        asyncio.run(built.run(conversation_id=session, message_history=history, deferred_tool_results=results))

    return Story(script(look_up(), say(ANSWER)), run, COMPLETED)


def hooks_jump() -> Story:
    """Hooks, by their exceptions, ask the model again, skip the tool and then skip the model."""
    hooks = Hooks[None]()
    retries = [RetryModelRequest()]

    @hooks.on.after_model_request
    async def again(ctx: Any, *, request_context: Any, response: ModelResponse) -> ModelResponse:
        if retries:
            raise retries.pop()
        return response

    @hooks.on.before_tool_execute
    async def cached_result(ctx: Any, **_: Any) -> Any:
        raise SkipToolExecution(lookup_order("A1"))

    @hooks.on.before_model_request
    async def cached_answer(ctx: RunContext[None], request_context: Any) -> Any:
        if ctx.run_step > 1:
            raise SkipModelRequest(ModelResponse([TextPart(ANSWER)]))
        return request_context

    return Story(script(say("Hm."), look_up()), asking(capabilities=[hooks]), COMPLETED)


def deferred_in_old_format() -> Story:
    """clerk's tool defers its result. Up to version 4 of the span format, that is an error."""

    def later(order: str) -> str:
        raise CallDeferred

    def build(url: str) -> Agent[None, str]:
        built = clerk(url, later)
        built.instrument = InstrumentationSettings(version=4)
        return built

    return Story(script(look_up()), asking(build, output_type=PAUSES), UNKNOWN)


def model_replaced() -> Story:
    """The first model's API refuses the request, and the fallback model answers."""

    def run(url: str, session: str) -> None:
        with serve(script()) as refusing:
            first, second = agent(refusing, "clerk").model, agent(url, "clerk").model
            assert first and second
            asking(model=FallbackModel(first, second))(url, session)

    return Story(script(say(ANSWER)), run, COMPLETED)


main(
    [workflow_throws, agent_throws, tool_throws, step_limit, validator_throws, validator_refuses, validator_satisfied]
    + [stream_breaks, stream_ends, stream_left, cancelled, deferred, approved, hooks_jump]
    + [deferred_in_old_format, model_replaced]
)
