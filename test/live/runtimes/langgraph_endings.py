"""LangGraph runs that crash, and runs that only pause, stop or recover."""

import asyncio
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from typing import Any, cast

from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    before_model,
)
from langchain_core.tools import BaseTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphDrained
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import RunControl
from langgraph.types import Command, RetryPolicy, interrupt

from endings import ANSWER, COMPLETED, HALF_ANSWER, QUESTION, UNKNOWN, crash, look_up, script, throw
from examples.langgraph.__main__ import main
from examples.langgraph.stories import Graph, ask, lookup_order, model, thread
from examples.scripted import Story, break_off, prompt, say, stall


def clerk(url: str, tool: BaseTool = lookup_order, streaming: bool = False, **options: Any) -> Graph:
    llm = model(url).model_copy(update={"streaming": True, "stream_usage": True} if streaming else {})
    return create_agent(llm, [tool], system_prompt=prompt("clerk", "Help the customer."), name="clerk", **options)


def workflow(**nodes: Any) -> Graph:
    """The graph support, which runs the nodes in order."""
    graph = StateGraph(MessagesState).add_sequence(list(nodes.items()))
    return graph.add_edge(START, next(iter(nodes))).compile(name="support", checkpointer=InMemorySaver())


def invoking(build: Callable[[str], Graph]) -> Callable[[str, str], None]:
    def run(url: str, session: str) -> None:
        build(url).invoke(ask(QUESTION), thread(session))

    return run


def broken(state: MessagesState) -> MessagesState:
    throw()


def node_throws_first() -> Story:
    """The node load throws before any model call."""
    return Story(script(), invoking(lambda url: workflow(load=broken, clerk=clerk(url))), crash("load$"))


def node_throws_last() -> Story:
    """The node save throws after clerk has answered."""
    return Story(script(say(ANSWER)), invoking(lambda url: workflow(clerk=clerk(url), save=broken)), crash("save$"))


def parallel_node_throws() -> Story:
    """The node load throws, and LangGraph cancels the node wait beside it."""

    async def wait(state: MessagesState) -> None:
        await asyncio.sleep(60)

    async def load(state: MessagesState) -> None:
        await asyncio.sleep(0.05)
        throw()

    def run(url: str, session: str) -> None:
        graph = StateGraph(MessagesState).add_node("clerk", clerk(url)).add_node(load).add_node(wait)
        graph.add_edge(START, "clerk").add_edge("clerk", "load").add_edge("clerk", "wait")
        asyncio.run(graph.compile(name="support").ainvoke(ask(QUESTION), thread(session)))

    return Story(script(say(ANSWER)), run, crash("load$"))


def agent_throws() -> Story:
    """clerk's middleware throws before its second model call."""

    @before_model
    def add_plan(state: Any, runtime: Any) -> None:
        if len(state["messages"]) > 1:
            throw()

    return Story(script(look_up()), invoking(lambda url: clerk(url, middleware=[add_plan])), crash("add_plan"))


def tool_throws() -> Story:
    """clerk's tool throws, and nothing catches the error."""

    @tool
    def lookup_order(order: str) -> str:
        """Look up an order."""
        throw()

    run = invoking(lambda url: clerk(url, lookup_order))
    return Story(script(look_up(ok=False)), run, crash("lookup_order"))


def step_limit() -> Story:
    """clerk reaches the recursion limit."""

    def run(url: str, session: str) -> None:
        clerk(url).invoke(ask(QUESTION), thread(session) | {"recursion_limit": 2})

    return Story(script(look_up()), run, crash("clerk", "Recursion limit of 2"))


def guardrail_trips() -> Story:
    """PIIMiddleware blocks clerk's answer."""
    guard: Any = PIIMiddleware("email", strategy="block", apply_to_input=False, apply_to_output=True)
    run = invoking(lambda url: clerk(url, middleware=[guard]))
    return Story(
        script(say("Please write to the depot, depot@example.com.")), run, crash("PIIMiddleware|model$", "Detected 1")
    )


def streaming(build: Callable[[str], Graph]) -> Callable[[str, str], None]:
    def run(url: str, session: str) -> None:
        list(build(url).stream(ask(QUESTION), thread(session), stream_mode="messages"))

    return run


def stream_breaks() -> Story:
    """The model's stream breaks after two words."""
    return Story(script(look_up(), break_off(HALF_ANSWER)), streaming(clerk), crash("ChatOpenAI", "Connection error"))


def stream_retried() -> Story:
    """The model's stream breaks, and the middleware's second try works."""
    retry: Any = ModelRetryMiddleware(initial_delay=0)
    run = streaming(lambda url: clerk(url, middleware=[retry]))
    return Story(script(break_off(HALF_ANSWER), say(ANSWER)), run, COMPLETED)


def stream_left() -> Story:
    """The caller stops reading the graph's stream when clerk asks for a tool."""

    def run(url: str, session: str) -> None:
        with closing(cast(Generator[Any], clerk(url).stream(ask(QUESTION), thread(session)))) as updates:
            next(updates)

    return Story(script(look_up()), run, UNKNOWN)


def cancelled() -> Story:
    """The caller cancels the run in the middle of the model's stream."""
    replies = script(stall(HALF_ANSWER))

    async def converse(url: str, session: str) -> None:
        task = asyncio.create_task(clerk(url, streaming=True).ainvoke(ask(QUESTION), thread(session)))
        while not replies.finished():
            await asyncio.sleep(0.05)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    return Story(replies, lambda url, session: asyncio.run(converse(url, session)), UNKNOWN)


def node_retried() -> Story:
    """The node load fails once, and its retry policy makes that good."""
    errors = [ConnectionError("the database is restarting")]

    def load(state: MessagesState) -> None:
        if errors:
            raise errors.pop()

    def build(url: str) -> Graph:
        graph = StateGraph(MessagesState).add_node("clerk", clerk(url))
        graph.add_node(load, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
        return graph.add_edge(START, "clerk").add_edge("clerk", "load").compile(name="support")

    return Story(script(say(ANSWER)), invoking(build), COMPLETED)


def error_caught() -> Story:
    """The last node runs a subgraph that throws, and catches the error."""

    def save(state: MessagesState) -> None:
        with suppress(KeyError):
            StateGraph(MessagesState).add_node(broken).add_edge(START, "broken").compile().invoke(state)

    return Story(script(say(ANSWER)), invoking(lambda url: workflow(clerk=clerk(url), save=save)), COMPLETED)


def agent_error_caught() -> Story:
    """A node runs clerk, whose stream breaks, and catches the error. What the node does then has no span."""

    def build(url: str) -> Graph:
        def answer(state: MessagesState) -> None:
            with suppress(Exception):
                clerk(url, streaming=True).invoke(state)

        return workflow(clerk=answer)

    return Story(script(break_off(HALF_ANSWER)), invoking(build), UNKNOWN)


def interrupted() -> Story:
    """A node asks a person before clerk starts, and nobody has answered yet."""

    def confirm(state: MessagesState) -> None:
        interrupt("Go on?")

    return Story(script(), invoking(lambda url: workflow(confirm=confirm, clerk=clerk(url))), UNKNOWN)


def approved() -> Story:
    """HumanInTheLoopMiddleware pauses clerk, within a workflow, and a person approves its call."""

    def run(url: str, session: str) -> None:
        app = workflow(clerk=clerk(url, middleware=[HumanInTheLoopMiddleware({"lookup_order": True})]))
        app.invoke(ask(QUESTION), thread(session))
        app.invoke(Command(resume={"decisions": [{"type": "approve"}]}), thread(session))

    return Story(script(look_up(), say(ANSWER)), run, COMPLETED)


def drained() -> Story:
    """The graph is drained, as at a shutdown, after clerk has answered and before the node save."""

    def run(url: str, session: str) -> None:
        control = RunControl()
        app = workflow(clerk=clerk(url), check=lambda _: control.request_drain(), save=broken)
        with suppress(GraphDrained):
            app.invoke(ask(QUESTION), thread(session), control=control)

    return Story(script(say(ANSWER)), run, UNKNOWN)


main(
    [node_throws_first, node_throws_last, parallel_node_throws, agent_throws, tool_throws, step_limit]
    + [guardrail_trips, stream_breaks, stream_retried, stream_left, cancelled, node_retried, error_caught]
    + [agent_error_caught, interrupted, approved, drained]
)
