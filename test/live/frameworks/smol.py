"""smolagents, with OpenInference."""

from collections.abc import Callable
from typing import Any

from openinference.instrumentation import using_session
from openinference.instrumentation.smolagents import SmolagentsInstrumentor
from smolagents import OpenAIServerModel, ToolCallingAgent, tool

from examples.scripted import Call, Reply, Script, Story, handoff, installed, play, prompt, use
from examples.telemetry import export_spans, flush
from support import DECLINED, LOOK_UP, QUESTION, REFUND, issue_refund, lookup_order


def openinference() -> None:
    SmolagentsInstrumentor().instrument(tracer_provider=export_spans("smolagents-example"))


def answer(text: str) -> Reply:
    return use(Call("final_answer", {"answer": text}, is_tool=False))


def managed() -> Story:
    """orders looks the order up and runs its managed agent billing, whose tool fails."""

    def run(url: str, session: str) -> None:
        def agent(name: str, function: Callable[[str], str], **more: Any) -> ToolCallingAgent:
            model = OpenAIServerModel("gpt-4o-mini", api_base=url, api_key="scripted")
            more |= {"description": name, "instructions": prompt(name, "Help."), "verbosity_level": -1}
            return ToolCallingAgent([tool(function)], model, name=name, **more)

        with using_session(session):
            agent("orders", lookup_order, managed_agents=[agent("billing", issue_refund)]).run(QUESTION)

    orders = [LOOK_UP, use(handoff("billing", "billing", task="Refund A-1042.")), answer(DECLINED)]
    return Story(Script({"orders": orders, "billing": [REFUND, answer(DECLINED)]}), run)


if __name__ == "__main__":
    versions = installed("smolagents", "openinference-instrumentation-smolagents")
    unreported = {"openinference": ["cache_read_tokens", "reasoning_tokens"]}
    play("smolagents", versions, {"openinference": openinference}, [managed], flush, unreported)
