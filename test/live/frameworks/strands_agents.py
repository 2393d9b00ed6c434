"""Strands Agents, with its own telemetry."""

import os
from collections.abc import Callable

from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.multiagent import GraphBuilder, Swarm

from examples.scripted import Reply, Script, Story, handoff, installed, play, prompt, say, use
from examples.telemetry import export_spans, flush
from support import DECLINED, LOOK_UP, QUESTION, REFUND, SHIPPED, issue_refund, lookup_order


def built_in() -> None:
    export_spans("strands-example")


def latest() -> None:
    """The newer conventions, with the tools on offer."""
    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental,gen_ai_tool_definitions"
    built_in()


def agent(url: str, session: str, name: str, *tools: Callable[[str], str]) -> Agent:
    return Agent(
        name=name,
        model=OpenAIModel(client_args={"base_url": url, "api_key": "scripted"}, model_id="gpt-4o-mini"),
        system_prompt=prompt(name, "Help the customer."),
        tools=[tool(function) for function in tools],
        callback_handler=None,
        trace_attributes={"session.id": session},
    )


def swarm() -> Story:
    """In a swarm triage hands off to orders, and orders to billing, whose tool fails."""

    def run(url: str, session: str) -> None:
        agents = [
            agent(url, session, "triage"),
            agent(url, session, "orders", lookup_order),
            agent(url, session, "billing", issue_refund),
        ]
        Swarm(agents, trace_attributes={"session.id": session})(QUESTION)

    def pass_to(name: str) -> list[Reply]:
        return [use(handoff("handoff_to_agent", name, agent_name=name, message="See to order A-1042.")), say("Passed.")]

    replies = {
        "triage": pass_to("orders"),
        "orders": [LOOK_UP, *pass_to("billing")],
        "billing": [REFUND, say(DECLINED)],
    }
    return Story(Script(replies), run)


def graph() -> Story:
    """A graph runs orders and then billing, whose tool fails."""

    def run(url: str, session: str) -> None:
        builder = GraphBuilder()
        builder.add_node(agent(url, session, "orders", lookup_order), "orders")
        builder.add_node(agent(url, session, "billing", issue_refund), "billing")
        builder.add_edge("orders", "billing")
        builder.set_max_node_executions(2)
        builder.build()(QUESTION)

    return Story(Script({"orders": [LOOK_UP, say(SHIPPED)], "billing": [REFUND, say(DECLINED)]}), run)


if __name__ == "__main__":
    instrumentations = {"built-in": built_in, "latest": latest}
    unreported = dict.fromkeys(instrumentations, ["reasoning_tokens"])
    play("strands", installed("strands-agents"), instrumentations, [swarm, graph], flush, unreported)
