"""Run with `python -m examples.helpdesk BUILD`. It answers one customer, and prints the session's id."""

import argparse
import os
import uuid
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from openinference.instrumentation.langchain import LangChainInstrumentor
from pydantic import SecretStr

from examples.scripted import Script, call, say, use
from examples.scripted.server import serve
from examples.telemetry import export_spans, flush


@tool
def lookup_order(order: str) -> str:
    """Look up an order."""
    return f"Order {order} has shipped."


def answer(model_url: str, session: str, question: str) -> str:
    model = ChatOpenAI(model="gpt-4o", base_url=model_url, api_key=SecretStr("scripted"), use_responses_api=False)
    system_prompt = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")
    agent = create_agent(model, [lookup_order], system_prompt=system_prompt, name="helpdesk")
    result = agent.invoke(
        {"messages": [{"role": "user", "content": question}]}, {"configurable": {"thread_id": session}}
    )
    return str(result["messages"][-1].content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", help="reported as service.version")
    resource = [os.environ.get("OTEL_RESOURCE_ATTRIBUTES"), f"service.version={parser.parse_args().build}"]
    os.environ["OTEL_RESOURCE_ATTRIBUTES"] = ",".join(filter(None, resource))
    LangChainInstrumentor().instrument(tracer_provider=export_spans("helpdesk"))

    replies = [use(call("lookup_order", order="A-17")), say("Order A-17 has shipped.")]
    script, session = Script({"helpdesk": replies}, default_agent="helpdesk", metered=True), str(uuid.uuid4())
    with serve(script) as url:
        print(answer(url, session, "Where is my order A-17?"))
    flush()
    print(f"session {session}: {script.truth()['input_tokens']} input tokens")


main()
