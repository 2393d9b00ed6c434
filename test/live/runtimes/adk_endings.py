"""ADK runs that crash, and runs that only pause, stop or recover."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import aclosing
from functools import partial
from typing import Any

from google.adk.agents import LlmAgent, RunConfig, SequentialAgent
from google.adk.agents.run_config import StreamingMode  # type: ignore[attr-defined]
from google.adk.events import RequestInput
from google.adk.models.llm_response import LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools.function_tool import FunctionTool
from google.adk.workflow import RetryConfig, Workflow, node
from google.genai import types

from endings import ANSWER, COMPLETED, HALF_ANSWER, QUESTION, UNKNOWN, crash, look_up, lookup_order, script, throw
from examples.adk.__main__ import main
from examples.adk.stories import agent
from examples.scripted import Script, Story, break_off, say, stall

STREAMING = RunConfig(streaming_mode=StreamingMode.SSE)
MODEL_CALL = "call_llm|generate_content"


def clerk(url: str, tool: Any = lookup_order, **options: Any) -> LlmAgent:
    return agent(url, "clerk", "Help the customer.", tools=[tool], **options)


def workflow(*nodes: Any) -> Workflow:
    return Workflow(name="support", edges=[("START", *nodes)])


def asking(build: Callable[[str], Any], config: RunConfig | None = None, leave: bool = False) -> Callable[..., None]:
    """Asks the agent or workflow once. With leave, only its first event is read."""

    async def converse(url: str, session: str) -> None:
        root = build(url)
        runner = InMemoryRunner(node=root) if isinstance(root, Workflow) else InMemoryRunner(root)
        await runner.session_service.create_session(app_name=runner.app_name, user_id="user-1", session_id=session)
        message = types.UserContent(QUESTION)
        events = runner.run_async(user_id="user-1", session_id=session, new_message=message, run_config=config)
        async with aclosing(events):
            async for _ in events:
                if leave:
                    break

    return lambda url, session: asyncio.run(converse(url, session))


def load() -> None:
    throw()


def save() -> None:
    throw()


def node_throws_first() -> Story:
    """The node load throws before any model call."""
    return Story(script(), asking(lambda url: workflow(load, clerk(url))), crash("load"))


def node_throws_last() -> Story:
    """The node save throws after clerk has answered."""
    return Story(script(say(ANSWER)), asking(lambda url: workflow(clerk(url), save)), crash("save"))


def agent_throws() -> Story:
    """In a SequentialAgent, clerk answers and then the callback of checker throws."""

    def build(url: str) -> SequentialAgent:
        checker = agent(url, "checker", "Check the answer.", before_agent_callback=throw)
        return SequentialAgent(name="support", sub_agents=[clerk(url), checker])

    replies = Script({"clerk": [say(ANSWER)]}, starts=[("support", "clerk"), ("support", "checker")])
    return Story(replies, asking(build), crash("checker"))


def tool_throws() -> Story:
    """clerk's tool throws, and nothing catches the error."""

    def lookup_order(order: str) -> str:
        """Look up an order."""
        throw()

    return Story(script(look_up(ok=False)), asking(lambda url: clerk(url, lookup_order)), crash("lookup_order"))


def step_limit() -> Story:
    """clerk reaches max_llm_calls."""
    return Story(
        script(look_up()), asking(clerk, RunConfig(max_llm_calls=1)), crash("clerk|call_llm", "limit of `1` exceeded")
    )


def input_guardrail_throws() -> Story:
    """The callback that checks clerk's prompt throws."""
    return Story(script(), asking(lambda url: clerk(url, before_model_callback=throw)), crash("clerk|call_llm"))


def output_guardrail_throws() -> Story:
    """The callback that checks clerk's answer throws."""
    return Story(script(say(ANSWER)), asking(lambda url: clerk(url, after_model_callback=throw)), crash("clerk"))


def stream_breaks() -> Story:
    """The model's stream breaks after two words."""
    return Story(script(look_up(), break_off(HALF_ANSWER)), asking(clerk, STREAMING), crash(MODEL_CALL, "closed"))


def model_refuses() -> Story:
    """The model's API refuses the request."""
    return Story(script(), asking(clerk), crash(MODEL_CALL, "400"))


def stream_ends() -> Story:
    """The model's stream is read to its end."""
    return Story(script(say(ANSWER)), asking(clerk, STREAMING), COMPLETED)


def stream_left() -> Story:
    """The caller stops reading after the model's first word."""
    return Story(script(stall(HALF_ANSWER)), asking(clerk, STREAMING, leave=True), UNKNOWN)


def error_caught() -> Story:
    """The model's stream breaks, and clerk's callback answers in its place. ADK's own spans lack that answer."""

    def apologise(**_: object) -> LlmResponse:
        return LlmResponse(content=types.ModelContent("Sorry, please try again."))

    run = asking(lambda url: clerk(url, on_model_error_callback=apologise), STREAMING)
    return Story(script(break_off(HALF_ANSWER)), run, COMPLETED, {"any": UNKNOWN, "openinference": COMPLETED})


def node_retried() -> Story:
    """The node store fails once, and its retry makes that good."""
    errors = [ConnectionError("the database is restarting")]

    @node(retry_config=RetryConfig(initial_delay=0.01))
    def store() -> None:
        if errors:
            raise errors.pop()

    return Story(script(say(ANSWER)), asking(lambda url: workflow(clerk(url), store)), COMPLETED)


def interrupted() -> Story:
    """A node that another node runs asks a person, and nobody has answered yet."""

    def confirm() -> Iterator[RequestInput]:
        yield RequestInput(message="Go on?", response_schema=None)

    @node(rerun_on_resume=True)
    async def prepare(ctx: Any) -> None:
        await ctx.run_node(node(confirm))

    return Story(script(), asking(lambda url: workflow(prepare, clerk(url))), UNKNOWN)


def awaits_approval() -> Story:
    """clerk's tool needs a person's confirmation, and nobody has answered yet."""
    run = asking(lambda url: clerk(url, FunctionTool(lookup_order, require_confirmation=True)))
    return Story(script(look_up()), run, UNKNOWN)


def approved() -> Story:
    """clerk's tool needs a person's confirmation, and gets it."""

    async def converse(url: str, session: str) -> None:
        runner = InMemoryRunner(clerk(url, FunctionTool(lookup_order, require_confirmation=True)))
        await runner.session_service.create_session(app_name=runner.app_name, user_id="user-1", session_id=session)
        send = partial(runner.run_async, user_id="user-1", session_id=session)
        calls = [c async for event in send(new_message=types.UserContent(QUESTION)) for c in event.get_function_calls()]
        consent = types.FunctionResponse(id=calls[-1].id, name=calls[-1].name, response={"confirmed": True})
        async for _ in send(new_message=types.UserContent(types.Part(function_response=consent))):
            pass

    return Story(script(look_up(), say(ANSWER)), lambda url, session: asyncio.run(converse(url, session)), COMPLETED)


main(
    [node_throws_first, node_throws_last, agent_throws, tool_throws, step_limit, input_guardrail_throws]
    + [output_guardrail_throws, stream_breaks, model_refuses, stream_left, error_caught, node_retried, interrupted]
    + [stream_ends, awaits_approval, approved]
)
