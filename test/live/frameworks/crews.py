"""CrewAI, with OpenInference. It needs packages of its own: see test/live/env."""

import os
import tempfile
from collections.abc import Callable
from typing import Any

os.environ.update(CREWAI_DISABLE_TELEMETRY="true", CREWAI_TRACING_ENABLED="false", CREWAI_DISABLE_VERSION_CHECK="true")
HOME = tempfile.TemporaryDirectory()  # CrewAI keeps files there
os.environ["HOME"] = HOME.name

from crewai import LLM, Agent, Crew, Process, Task
from crewai.flow.flow import Flow, listen, start
from crewai.tools import tool
from openinference.instrumentation import using_session
from openinference.instrumentation.crewai import CrewAIInstrumentor
from openinference.instrumentation.openai import OpenAIInstrumentor

from examples.scripted import Reply, Script, Story, handoff, installed, play, prompt, say, use
from examples.telemetry import export_spans, flush
from support import DECLINED, LOOK_UP, QUESTION, REFUND, SHIPPED, issue_refund, lookup_order


def openinference() -> None:
    provider = export_spans("crewai-example")
    CrewAIInstrumentor().instrument(tracer_provider=provider)
    OpenAIInstrumentor().instrument(tracer_provider=provider)


def model(url: str) -> Any:
    return LLM(model="openai/gpt-4o-mini", base_url=url, api_key="scripted")


def agent(url: str, name: str, *tools: Callable[[str], str]) -> Any:
    backstory = prompt(name, "You work in a shop.")
    return Agent(role=name, goal="Help", backstory=backstory, llm=model(url), tools=[tool(f) for f in tools])


def task(description: str, doer: Any = None) -> Any:
    return Task(description=description, expected_output="A short reply", agent=doer)


def workers() -> dict[str, list[Reply]]:
    return {"orders": [LOOK_UP, say(SHIPPED)], "billing": [REFUND, say(DECLINED)]}


def sequential() -> Story:
    """A crew runs two tasks in order: that of orders, and that of billing, whose tool fails."""

    def run(url: str, session: str) -> None:
        orders, billing = agent(url, "orders", lookup_order), agent(url, "billing", issue_refund)
        tasks = [task("Find order A-1042.", orders), task("Refund order A-1042.", billing)]
        with using_session(session):
            Crew(name="support", agents=[orders, billing], tasks=tasks).kickoff()

    return Story(Script(workers()), run)


def hierarchical() -> Story:
    """The crew's own manager asks orders a question, and delegates work to billing, whose tool fails."""

    def run(url: str, session: str) -> None:
        agents = [agent(url, "orders", lookup_order), agent(url, "billing", issue_refund)]
        crew = Crew(
            name="support", agents=agents, tasks=[task(QUESTION)], process=Process.hierarchical, manager_llm=model(url)
        )
        with using_session(session):
            crew.kickoff()

    manager = [
        use(handoff("ask_question_to_coworker", "orders", coworker="orders", question="Where?", context="A-1042")),
        use(handoff("delegate_work_to_coworker", "billing", coworker="billing", task="Refund it.", context="A-1042")),
        say(f"{SHIPPED} {DECLINED}"),
    ]
    return Story(Script(workers() | {"Crew Manager": manager}, default_agent="Crew Manager"), run)


def flow() -> Story:
    """A flow's first step runs a crew with orders, and its second runs billing alone, whose tool fails."""

    def run(url: str, session: str) -> None:
        class Support(Flow):
            @start()
            def find(self) -> None:
                orders = agent(url, "orders", lookup_order)
                Crew(name="finders", agents=[orders], tasks=[task("Find order A-1042.", orders)]).kickoff()

            @listen(find)
            def refund(self) -> None:
                agent(url, "billing", issue_refund).kickoff("Refund order A-1042.")

        with using_session(session):
            Support().kickoff()

    return Story(Script(workers()), run)


if __name__ == "__main__":
    play(
        "crewai",
        installed("crewai", "openinference-instrumentation-crewai"),
        {"openinference": openinference},
        [sequential, hierarchical, flow],
        flush,
    )
