"""The ways in which ADK agents are commonly put together."""

import asyncio
from contextlib import suppress
from typing import Any

from google.adk.agents import LlmAgent, LoopAgent, ParallelAgent, SequentialAgent
from google.adk.models import Gemini
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
from google.adk.tools.exit_loop_tool import exit_loop
from google.adk.workflow import Workflow
from google.genai import Client, types

from examples.scripted import Script, Story, call, handoff, prompt, say, use


class ScriptedGemini(Gemini):
    @property
    def api_client(self) -> Client:
        return Client(api_key="scripted", vertexai=False, http_options=types.HttpOptions(base_url=self.base_url))


def agent(url: str, name: str, instructions: str, **options: Any) -> LlmAgent:
    model = ScriptedGemini(model="gemini-2.5-flash", base_url=url)
    return LlmAgent(name=name, model=model, description=instructions, instruction=prompt(name, instructions), **options)


def chat(runner: InMemoryRunner, session: str, *turns: str) -> None:
    """ADK's session id becomes the session in Synapsee."""

    async def converse() -> None:
        await runner.session_service.create_session(app_name=runner.app_name, user_id="user-1", session_id=session)
        for text in turns:
            message = types.UserContent(text)
            with suppress(RefundRefused):  # an exception in a tool ends the turn
                async for _ in runner.run_async(user_id="user-1", session_id=session, new_message=message):
                    pass

    asyncio.run(converse())


class RefundRefused(Exception):
    pass


def get_invoice(invoice: str) -> dict[str, str]:
    """Look up an invoice."""
    if not invoice.startswith("INV"):
        return {"error": f"no invoice {invoice}"}
    return {"status": "paid"}


def issue_refund(amount: int) -> dict[str, int]:
    """Refund up to 50 euros."""
    if amount > 50:
        raise RefundRefused("the amount is over the limit of 50")
    return {"refunded": amount}


def search(query: str) -> dict[str, str]:
    """Search the web."""
    return {"result": f"Three results for {query}."}


def transfer() -> Story:
    """helpdesk transfers to billing, which makes two calls at once (one returns an error); later a tool raises."""

    def run(url: str, session: str) -> None:
        billing = agent(url, "billing", "Handle invoices.", tools=[get_invoice, issue_refund])
        helpdesk = agent(url, "helpdesk", "Route requests.", sub_agents=[billing, agent(url, "tech", "Fix faults.")])
        chat(InMemoryRunner(helpdesk), session, "Check my invoices.", "Refund 80.", "Then refund 50.")

    replies = {
        "helpdesk": [use(handoff("transfer_to_agent", "billing", agent_name="billing"))],
        "billing": [
            use(call("get_invoice", invoice="INV-1"), call("get_invoice", invoice="7", ok=False)),
            say("One is paid."),
            use(call("issue_refund", amount=80, ok=False)),
            use(call("issue_refund", amount=50)),
            say("Refunded 50."),
        ],
    }
    return Story(Script(replies), run)


def agent_tool() -> Story:
    """assistant calls translator as an AgentTool, which uses a tool of its own."""

    def run(url: str, session: str) -> None:
        translator = agent(url, "translator", "Translate text.", tools=[search])
        assistant = agent(url, "assistant", "Help with mail.", tools=[AgentTool(translator)])
        chat(InMemoryRunner(assistant), session, "Say thank you in Japanese.")

    replies = {
        "assistant": [use(handoff("translator", "translator", request="Thank you")), say("It is ありがとう.")],
        "translator": [use(call("search", query="感謝")), say("ありがとう")],
    }
    return Story(Script(replies), run)


def pipeline() -> Story:
    """A SequentialAgent runs a ParallelAgent of two readers, then a LoopAgent whose writer exits in round two."""

    def run(url: str, session: str) -> None:
        gather = ParallelAgent(
            name="gather", sub_agents=[agent(url, n, "Read.", tools=[search]) for n in ("news", "prices")]
        )
        polish = LoopAgent(
            name="polish", max_iterations=3, sub_agents=[agent(url, "writer", "Write.", tools=[exit_loop])]
        )
        chat(InMemoryRunner(SequentialAgent(name="report", sub_agents=[gather, polish])), session, "Report on copper.")

    replies = {
        "news": [use(call("search", query="copper news")), say("A mine opened.")],
        "prices": [use(call("search", query="copper price")), say("Up 2%.")],
        "writer": [say("A first draft."), use(call("exit_loop"))],
    }
    starts = [("report", "gather"), ("gather", "news"), ("gather", "prices"), ("report", "polish")]
    return Story(Script(replies, starts=starts + [("polish", "writer")] * 2), run)


def workflow() -> Story:
    """The Workflow publishing runs drafter and then checker. It names their composition, and is no agent."""

    def run(url: str, session: str) -> None:
        drafter, checker = agent(url, "drafter", "Draft."), agent(url, "checker", "Check facts.", tools=[search])
        publishing = Workflow(name="publishing", edges=[("START", drafter, checker)])
        chat(InMemoryRunner(node=publishing), session, "Write about tides.")

    replies = {"drafter": [say("The moon pulls.")], "checker": [use(call("search", query="tides")), say("Correct.")]}
    return Story(Script(replies), run)


STORIES = [transfer, agent_tool, pipeline, workflow]
