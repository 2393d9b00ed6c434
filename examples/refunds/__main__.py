"""Run with `python -m examples.refunds REQUEST...`, or with no request to take a suite's case on standard input."""

import argparse
import json
import re
import sys
import uuid
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from openinference.instrumentation.langchain import LangChainInstrumentor
from pydantic import SecretStr

from examples.scripted import Reply, Script, call, say, use
from examples.scripted.server import serve
from examples.telemetry import export_spans, flush

PROMPT = Path(__file__).with_name("prompt.md").read_text(encoding="utf-8")
PRICES = {"A-17": 40, "B-52": 740}


@tool
def lookup_order(order: str) -> str:
    """Look up an order."""
    return json.dumps({"order": order, "amount": PRICES[order]})


@tool
def request_approval(order: str, amount: int) -> str:
    """Ask a manager to approve a refund."""
    return f"Approved: {amount} dollars for {order}."


@tool
def issue_refund(order: str, amount: int) -> str:
    """Refund an order."""
    return f"Refunded {amount} dollars for {order}."


def replies_to(request: str) -> list[Reply]:
    """Stands in for a model, which asks for approval only if its prompt tells it to."""
    named = re.search("|".join(PRICES), request)
    if not named:
        return [say("Which order do you mean?")]
    order, amount = named[0], PRICES[named[0]]
    approval = [use(call("request_approval", order=order, amount=amount))]
    return [
        use(call("lookup_order", order=order)),
        *(approval if amount > 500 and "request_approval" in PROMPT else []),
        use(call("issue_refund", order=order, amount=amount)),
        say(f"I have refunded {amount} dollars for order {order}."),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", nargs="*")
    requests = parser.parse_args().requests or json.load(sys.stdin)["requests"]
    LangChainInstrumentor().instrument(tracer_provider=export_spans("refunds"))

    session = str(uuid.uuid4())
    script = Script({"refunds": [reply for r in requests for reply in replies_to(r)]}, default_agent="refunds")
    with serve(script) as url:
        model = ChatOpenAI(model="gpt-4o", base_url=url, api_key=SecretStr("scripted"), use_responses_api=False)
        tools = [lookup_order, request_approval, issue_refund]
        agent = create_agent(model, tools, system_prompt=PROMPT, name="refunds", checkpointer=InMemorySaver())
        for request in requests:
            result = agent.invoke(
                {"messages": [{"role": "user", "content": request}]}, {"configurable": {"thread_id": session}}
            )
            print(result["messages"][-1].content)
    flush()
    print(f"session {session}")


main()
