"""LlamaIndex, with OpenInference."""

import asyncio
from collections.abc import Callable

from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.llms.openai import OpenAI
from openinference.instrumentation import using_session
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

from examples.scripted import Script, Story, handoff, installed, play, prompt, say, use
from examples.telemetry import export_spans, flush
from support import DECLINED, LOOK_UP, QUESTION, REFUND, issue_refund, lookup_order


def openinference() -> None:
    LlamaIndexInstrumentor().instrument(tracer_provider=export_spans("llamaindex-example"))


async def desk(url: str, session: str) -> None:
    usage = {"stream_options": {"include_usage": True}}
    llm = OpenAI(model="gpt-4o-mini", api_base=url, api_key="scripted", additional_kwargs=usage)

    def agent(name: str, tool: Callable[[str], str]) -> FunctionAgent:
        return FunctionAgent(name=name, description=name, system_prompt=prompt(name, "Help."), tools=[tool], llm=llm)

    workflow = AgentWorkflow([agent("orders", lookup_order), agent("billing", issue_refund)], root_agent="orders")
    with using_session(session):
        await workflow.run(user_msg=QUESTION)


def handoffs() -> Story:
    """orders looks the order up and hands off to billing, whose tool fails."""
    orders = [LOOK_UP, use(handoff("handoff", "billing", to_agent="billing", reason="It needs a refund."))]
    script = Script({"orders": orders, "billing": [REFUND, say(DECLINED)]})
    return Story(script, lambda url, session: asyncio.run(desk(url, session)))


if __name__ == "__main__":
    versions = installed("llama-index-core", "openinference-instrumentation-llama-index")
    play("llamaindex", versions, {"openinference": openinference}, [handoffs], flush)
