"""An application's own tool loop, with OpenLLMetry's decorators."""

import json
import os
from typing import Any

from openai import OpenAI
from traceloop.sdk import Traceloop
from traceloop.sdk.decorators import agent, tool

from examples.scripted import Script, Story, installed, play, prompt, say
from examples.telemetry import flush
from support import LOOK_UP, QUESTION, SHIPPED, lookup_order

TOOLS = [{"type": "function", "function": {"name": "lookup_order", "parameters": {"type": "object"}}}]


def traceloop() -> None:
    os.environ["TRACELOOP_BASE_URL"] = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"]
    os.environ["TRACELOOP_HEADERS"] = os.environ.get("OTEL_EXPORTER_OTLP_HEADERS", "")
    Traceloop.init(app_name="openllmetry-example", telemetry_enabled=False)


def loop() -> Story:
    """One agent calls one tool."""

    def run(url: str, session: str) -> None:
        @agent(name="clerk")
        def clerk(question: str) -> str:
            complete = OpenAI(base_url=url, api_key="scripted").chat.completions.create
            messages: Any = [{"role": "system", "content": prompt("clerk", "")}, {"role": "user", "content": question}]
            while (
                reply := complete(model="gpt-4o-mini", messages=messages, tools=TOOLS).choices[0].message
            ).tool_calls:
                request = reply.tool_calls[0]
                result = tool(name="lookup_order")(lookup_order)(**json.loads(request.function.arguments))
                messages += [reply.to_dict(), {"role": "tool", "tool_call_id": request.id, "content": result}]
            return reply.content

        Traceloop.set_association_properties({"session_id": session})
        clerk(QUESTION)

    return Story(Script({"clerk": [LOOK_UP, say(SHIPPED)]}), run)


if __name__ == "__main__":
    play("openllmetry", installed("traceloop-sdk"), {"traceloop": traceloop}, [loop], flush)
