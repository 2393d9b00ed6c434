"""LiteLLM's SDK, in a tool loop within the application's own agent span."""

import asyncio
import json
import os
from typing import Any

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or it downloads its prices

import litellm
from litellm.litellm_core_utils.logging_worker import GLOBAL_LOGGING_WORKER
from openinference.instrumentation.litellm import LiteLLMInstrumentor
from opentelemetry import trace

from examples.scripted import Script, Story, installed, play, prompt, say
from examples.telemetry import export_spans, flush
from support import LOOK_UP, QUESTION, SHIPPED, lookup_order

SCHEMA = {"type": "object", "properties": {"order": {"type": "string"}}}
TOOLS = [{"type": "function", "function": {"name": "lookup_order", "description": "Look up.", "parameters": SCHEMA}}]


def built_in() -> None:
    export_spans("litellm-example")
    litellm.callbacks = ["otel"]


def request_spans() -> None:
    """Each call gets a span of its own, rather than writing on the application's."""
    os.environ["USE_OTEL_LITELLM_REQUEST_SPAN"] = "true"
    built_in()


def openinference() -> None:
    LiteLLMInstrumentor().instrument(tracer_provider=export_spans("litellm-example"))


async def complete(messages: list[Any], **options: Any) -> Any:
    response = await litellm.acompletion(messages=messages, tools=TOOLS, api_key="scripted", **options)
    if options.get("stream"):
        response = litellm.stream_chunk_builder([chunk async for chunk in response])
    return response.choices[0].message


async def clerk(session: str, **options: Any) -> None:
    tracer = trace.get_tracer("app")
    messages: list[Any] = [{"role": "system", "content": prompt("clerk", "")}, {"role": "user", "content": QUESTION}]
    run = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "clerk", "session.id": session}
    with tracer.start_as_current_span("invoke_agent clerk", attributes=run):
        while (reply := await complete(messages, **options)).tool_calls:
            messages.append(reply.model_dump(exclude_none=True))
            for request in reply.tool_calls:
                call = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": request.function.name}
                with tracer.start_as_current_span("execute_tool", attributes=call):
                    result = lookup_order(**json.loads(request.function.arguments))
                messages.append({"role": "tool", "tool_call_id": request.id, "content": result})
    await asyncio.sleep(0.5)  # LiteLLM hands a call to its callbacks in the background
    await GLOBAL_LOGGING_WORKER.flush()


def loop(**options: Any) -> Story:
    script = Script({"clerk": [LOOK_UP, say(SHIPPED)]})
    return Story(script, lambda url, session: asyncio.run(clerk(session, api_base=url, **options)))


def openai() -> Story:
    """Two calls to OpenAI, with a tool call between them."""
    return loop(model="openai/gpt-4o-mini")


def anthropic_stream() -> Story:
    """Two streamed calls to Anthropic, which read and write its cache, with a tool call between them."""
    return loop(model="anthropic/claude-sonnet-4-6", stream=True, stream_options={"include_usage": True})


if __name__ == "__main__":
    play(
        "litellm",
        installed("litellm", "openinference-instrumentation-litellm"),
        {"built-in": built_in, "request-spans": request_spans, "openinference": openinference},
        [openai, anthropic_stream],
        flush,
    )
