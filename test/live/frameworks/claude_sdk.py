"""The Claude Agent SDK for Python, which runs a Claude Code client of its own."""

import asyncio
import os
from typing import Any
from unittest.mock import patch

import claude_agent_sdk as sdk
from openinference.instrumentation.claude_agent_sdk import ClaudeAgentSDKInstrumentor

from claude_code import project, telemetry
from examples.scripted import Script, Story, call, installed, play, prompt, say, use
from examples.telemetry import export_spans, flush
from support import DECLINED, QUESTION, SHIPPED, issue_refund, lookup_order

settings: dict[str, str] = {}


def built_in() -> None:
    export_spans("claude-sdk-example")
    settings.update(telemetry())


def openinference() -> None:
    ClaudeAgentSDKInstrumentor().instrument(tracer_provider=export_spans("claude-sdk-example"))


def shop_tools() -> Any:
    def wrap(function: Any) -> Any:
        async def handle(arguments: dict[str, Any]) -> dict[str, Any]:
            return {"content": [{"type": "text", "text": function(**arguments)}]}

        return sdk.tool(function.__name__, function.__doc__, {"order": str})(handle)

    return sdk.create_sdk_mcp_server("shop", tools=[wrap(lookup_order), wrap(issue_refund)])


async def converse(url: str, session: str) -> None:
    with project(url) as (work, env), patch.dict(os.environ, env | settings, clear=True):
        options = sdk.ClaudeAgentOptions(
            model="claude-sonnet-4-6",
            system_prompt="Help with the shop.",
            cwd=work,
            session_id=session,
            setting_sources=[],
            tools=["Agent"],
            allowed_tools=["Agent", "mcp__shop"],
            mcp_servers={"shop": shop_tools()},
            agents={"billing": sdk.AgentDefinition("Refunds orders.", prompt("billing", "Refund orders."))},
        )
        async with sdk.ClaudeSDKClient(options) as client:
            for text in (QUESTION, "Refund it."):
                await client.query(text)
                async for _ in client.receive_response():
                    pass


def support() -> Story:
    """Two turns: the main agent calls a tool of the application, and then the subagent billing, whose tool fails."""
    task = {"subagent_type": "billing", "description": "Refund", "prompt": "Refund A-1042.", "run_in_background": False}
    replies = {
        "main": [
            use(call("mcp__shop__lookup_order", order="A-1042")),
            say(SHIPPED),
            use(call("Agent", ok=True, starts="billing", **task)),
            say(DECLINED),
        ],
        "billing": [use(call("mcp__shop__issue_refund", order="A-1042", ok=False)), say(DECLINED)],
    }
    # OpenInference has one sum for each turn. It leaves out subagents, and takes the output from before the stream.
    sums = {
        "model_calls": 2,
        "input_tokens": 2044,
        "output_tokens": 4,
        "cache_read_tokens": 384,
        "cache_write_tokens": 200,
    }
    return Story(
        Script(replies, default_agent="main"),
        lambda url, session: asyncio.run(converse(url, session)),
        figures_by={"openinference": sums},
    )


if __name__ == "__main__":
    play(
        "claude-agent-sdk",
        installed("claude-agent-sdk", "openinference-instrumentation-claude-agent-sdk"),
        {"built-in": built_in, "openinference": openinference},
        [support],
        flush,
    )
