"""Microsoft Agent Framework, with its own telemetry."""

import asyncio
from typing import Any

from agent_framework import Agent
from agent_framework.observability import enable_instrumentation
from agent_framework.openai import OpenAIChatCompletionClient
from opentelemetry import trace

from examples.scripted import Script, Story, handoff, installed, play, prompt, say, use
from examples.telemetry import export_spans, flush
from support import DECLINED, LOOK_UP, QUESTION, REFUND, issue_refund, lookup_order


def built_in() -> None:
    export_spans("agent-framework-example")
    enable_instrumentation(enable_sensitive_data=True)


async def desk(url: str, session: str) -> None:
    client = OpenAIChatCompletionClient(model="gpt-4o-mini", base_url=url, api_key="scripted")

    def agent(name: str, *tools: Any) -> Agent:
        return Agent(client=client, name=name, description=name, instructions=prompt(name, "Help."), tools=list(tools))

    with trace.get_tracer("app").start_as_current_span("request", attributes={"session.id": session}):
        await agent("orders", lookup_order, agent("billing", issue_refund).as_tool()).run(QUESTION)


def as_tool() -> Story:
    """orders looks the order up and calls the agent billing as a tool, whose own tool fails."""
    orders = [LOOK_UP, use(handoff("billing", "billing", task="Refund A-1042.")), say(DECLINED)]
    script = Script({"orders": orders, "billing": [REFUND, say(DECLINED)]})
    return Story(script, lambda url, session: asyncio.run(desk(url, session)))


if __name__ == "__main__":
    play("agent-framework", installed("agent-framework-core"), {"built-in": built_in}, [as_tool], flush)
