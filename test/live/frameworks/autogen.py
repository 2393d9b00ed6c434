"""AutoGen, whose own spans have no model calls, with OpenLLMetry's instrumentation of the OpenAI client."""

import asyncio
from collections.abc import Callable

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import TextMessageTermination
from autogen_agentchat.teams import Swarm
from autogen_ext.models.openai import OpenAIChatCompletionClient
from opentelemetry import trace
from opentelemetry.instrumentation.openai import OpenAIInstrumentor

from examples.scripted import Script, Story, handoff, installed, play, prompt, say, use
from examples.telemetry import export_spans, flush
from support import DECLINED, LOOK_UP, QUESTION, REFUND, issue_refund, lookup_order


def built_in() -> None:
    OpenAIInstrumentor().instrument(tracer_provider=export_spans("autogen-example"))


async def desk(url: str, session: str) -> None:
    client = OpenAIChatCompletionClient(model="gpt-4o-mini", base_url=url, api_key="scripted")

    def agent(name: str, tool: Callable[[str], str], *handoffs: str) -> AssistantAgent:
        system = prompt(name, "Help.")
        return AssistantAgent(name, client, system_message=system, tools=[tool], handoffs=list(handoffs))

    agents = [agent("orders", lookup_order, "billing"), agent("billing", issue_refund)]
    with trace.get_tracer("app").start_as_current_span("request", attributes={"session.id": session}):
        await Swarm(agents, termination_condition=TextMessageTermination("billing")).run(task=QUESTION)


def swarm() -> Story:
    """orders looks the order up and hands off to billing, whose tool fails."""
    replies = {"orders": [LOOK_UP, use(handoff("transfer_to_billing", "billing"))], "billing": [REFUND, say(DECLINED)]}
    return Story(Script(replies), lambda url, session: asyncio.run(desk(url, session)))


if __name__ == "__main__":
    versions = installed("autogen-agentchat", "opentelemetry-instrumentation-openai")
    play("autogen", versions, {"built-in": built_in}, [swarm], flush)
