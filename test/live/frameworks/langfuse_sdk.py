"""Langfuse's SDKs, told only a host and keys. The JavaScript side is langfuse_sdk.ts."""

import json
import os
from collections.abc import Callable
from typing import Any

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langfuse import get_client, observe, propagate_attributes
from langfuse.langchain import CallbackHandler
from langfuse.openai import OpenAI  # type: ignore[attr-defined]
from pydantic import SecretStr

import node
from examples.scripted import Script, Story, call, handoff, installed, play, prompt, say, use
from support import DECLINED, LOOK_UP, QUESTION, REFUND, SHIPPED, issue_refund, lookup_order

SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}}


def host_and_keys() -> None:
    """The live test gives a key of its own, and the recorder none."""
    given = set(os.environ)
    os.environ["LANGFUSE_BASE_URL"] = os.environ.pop("OTEL_EXPORTER_OTLP_ENDPOINT")
    os.environ["LANGFUSE_PUBLIC_KEY"] = "any"
    os.environ.setdefault("LANGFUSE_SECRET_KEY", "none")
    os.environ.update(LANGFUSE_RELEASE="1.4.0", LANGFUSE_TRACING_ENVIRONMENT="staging")
    os.environ["OTEL_SERVICE_NAME"] = "langfuse-example"
    if "LANGFUSE_SECRET_KEY" in given:
        assert get_client().auth_check()


def answer(url: str, name: str, question: str, tools: dict[str, Callable[[str], str]]) -> str:
    """A tool loop over the Responses API."""
    declared: Any = [{"type": "function", "name": known, "parameters": SCHEMA} for known in tools]
    items: list[Any] = [{"role": "user", "content": question}]
    while True:
        response = OpenAI(base_url=url, api_key="scripted").responses.create(
            model="gpt-4o-mini", instructions=prompt(name, "Help the customer."), input=items, tools=declared
        )
        request = response.output[0]
        if request.type != "function_call":
            return str(response.output_text)
        try:
            result = tools[request.name](json.loads(request.arguments)["order"])
        except RuntimeError as error:
            result = f"Error: {error}"
        items += [request, {"type": "function_call_output", "call_id": request.call_id, "output": result}]


def desk() -> Script:
    triage = [LOOK_UP, use(handoff("billing", "billing", order="A-1042")), say(f"{SHIPPED} {DECLINED}")]
    return Script({"triage": triage, "billing": [REFUND, say(DECLINED)]})


def decorators() -> Story:
    """With @observe and langfuse.openai, triage calls a tool and then the agent billing, whose tool fails."""

    def run(url: str, session: str) -> None:
        as_tool = observe(as_type="tool")

        @observe(as_type="agent")
        def billing(order: str) -> str:
            return answer(url, "billing", f"Refund {order}.", {"issue_refund": as_tool(issue_refund)})

        @observe(as_type="agent")
        def triage(question: str) -> str:
            return answer(url, "triage", question, {"lookup_order": as_tool(lookup_order), "billing": billing})

        with propagate_attributes(session_id=session, user_id="customer-7"):
            triage(QUESTION)

    return Story(desk(), run)


def langchain() -> Story:
    """With the LangChain callback handler, triage calls a tool, and another that runs the agent billing."""

    def run(url: str, session: str) -> None:
        def agent(name: str, *tools: Callable[[str], str]) -> Any:
            model = ChatOpenAI(model="gpt-4o-mini", base_url=url, api_key=SecretStr("scripted"))
            return create_agent(model, [tool(f) for f in tools], system_prompt=prompt(name, "Help."), name=name)

        def ask_billing(order: str) -> str:
            """Ask billing about an order."""
            return str(agent("billing", lookup_order).invoke({"messages": [order]})["messages"][-1].content)

        config = {"callbacks": [CallbackHandler()], "metadata": {"langfuse_session_id": session}}
        agent("triage", lookup_order, ask_billing).invoke({"messages": [QUESTION]}, config)

    triage = [LOOK_UP, use(call("ask_billing", starts="billing", order="A-1042")), say(SHIPPED)]
    return Story(Script({"triage": triage, "billing": [LOOK_UP, say(SHIPPED)]}), run)


def javascript() -> Story:
    """As decorators, with @langfuse/tracing and @langfuse/openai, over the Chat Completions API."""
    return Story(desk(), lambda url, session: node.run_node("langfuse_sdk", url, session))


if __name__ == "__main__":
    play(
        "langfuse",
        installed("langfuse") | node.installed("@langfuse/otel"),
        {"built-in": host_and_keys},
        [decorators, langchain, javascript],
        lambda: get_client().flush(),
    )
