"""The ways in which LangGraph programs are commonly put together."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, tool
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from examples.scripted import Script, Story, call, handoff, prompt, say, use
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolNode, ToolRuntime, tools_condition
from langgraph.types import Command, Send, interrupt

Graph = CompiledStateGraph[Any, Any, Any, Any]


def model(url: str) -> ChatOpenAI:
    return ChatOpenAI(model="gpt-4o-mini", base_url=url, api_key=SecretStr("scripted"), use_responses_api=False)


def agent(url: str, name: str, instructions: str, tools: Sequence[BaseTool] = (), **options: Any) -> Graph:
    return create_agent(model(url), tools, system_prompt=prompt(name, instructions), name=name, **options)


def model_node(url: str, name: str, instructions: str, tools: Sequence[BaseTool] = ()) -> Callable[..., MessagesState]:
    """A node that calls the model itself, as part of the graph called name."""
    llm = model(url).bind_tools(tools) if tools else model(url)

    def node(state: MessagesState) -> MessagesState:
        return {"messages": [llm.invoke([SystemMessage(prompt(name, instructions)), *state["messages"]])]}

    return node


def ask(text: str) -> MessagesState:
    messages: list[AnyMessage] = [HumanMessage(text)]
    return {"messages": messages}


def thread(session: str) -> RunnableConfig:
    """The thread id becomes the session in Synapsee."""
    return {"configurable": {"thread_id": session}}


def transfer_to(target: str) -> BaseTool:
    @tool(f"transfer_to_{target}", description=f"Hand the conversation to {target}.")
    def transfer(runtime: ToolRuntime) -> Command[str]:
        done = ToolMessage(f"Transferred to {target}.", tool_call_id=runtime.tool_call_id)
        return Command(goto=target, graph=Command.PARENT, update={"messages": [*runtime.state["messages"], done]})

    return transfer


@tool
def lookup_order(order: str) -> str:
    """Look up an order."""
    return f"Order {order} has shipped."


@tool
def issue_refund(order: str, amount: float) -> str:
    """Refund up to 50 euros of an order."""
    if amount > 50:
        raise ValueError("the amount is over the limit of 50")
    return f"Refunded {amount} on {order}."


@tool
def search(query: str) -> str:
    """Search the web."""
    return f"Three results for {query}."


def supervisor() -> Story:
    """Over two turns a supervisor hands off to order_agent and to billing_agent, whose refund fails once."""

    def run(url: str, session: str) -> None:
        workers = {"order_agent": lookup_order, "billing_agent": issue_refund}
        graph = StateGraph(MessagesState)
        graph.add_node("supervisor", agent(url, "supervisor", "Route requests.", [transfer_to(w) for w in workers]))
        graph.add_edge(START, "supervisor")
        for name, skill in workers.items():
            errors_to_model = ToolRetryMiddleware(max_retries=0, on_failure="continue")
            graph.add_node(name, agent(url, name, "Help the customer.", [skill], middleware=[errors_to_model]))
            graph.add_edge(name, "supervisor")
        app = graph.compile(name="support", checkpointer=InMemorySaver())
        app.invoke(ask("Where are orders A1 and A2?"), thread(session))
        app.invoke(ask("Refund A1."), thread(session))

    replies = {
        "supervisor": [
            use(handoff("transfer_to_order_agent", "order_agent")),
            say("Both have shipped."),
            use(handoff("transfer_to_billing_agent", "billing_agent")),
            say("You get 50 euros back."),
        ],
        "order_agent": [use(call("lookup_order", order="A1"), call("lookup_order", order="A2")), say("Both shipped.")],
        "billing_agent": [
            use(call("issue_refund", order="A1", amount=80, ok=False)),
            use(call("issue_refund", order="A1", amount=50)),
            say("Refunded 50."),
        ],
    }
    return Story(Script(replies), run)


def nested() -> Story:
    """The graph director holds the subgraph research_team, which holds the agent searcher; each calls the model."""

    def leading(url: str, name: str, member: Graph) -> Graph:
        graph = StateGraph(MessagesState)
        graph.add_node("plan", model_node(url, name, "Plan the work.")).add_node(member.get_name(), member)
        return graph.add_edge(START, "plan").add_edge("plan", member.get_name()).compile(name=name)

    def run(url: str, session: str) -> None:
        searcher = agent(url, "searcher", "Find sources.", [search])
        leading(url, "director", leading(url, "research_team", searcher)).invoke(ask("Study tides."), thread(session))

    replies = {
        "director": [say("Research it.")],
        "research_team": [say("Search first.")],
        "searcher": [use(call("search", query="tides")), say("The moon causes them.")],
    }
    return Story(Script(replies, starts=[("director", "research_team"), ("research_team", "searcher")]), run)


def agent_in_tool() -> Story:
    """assistant calls a tool twice, and the tool runs the agent researcher."""

    def run(url: str, session: str) -> None:
        researcher = agent(url, "researcher", "Find facts.", [search])

        @tool
        def research(question: str) -> str:
            """Have a question researched."""
            return str(researcher.invoke(ask(question))["messages"][-1].content)

        agent(url, "assistant", "Answer questions.", [research]).invoke(ask("Compare Oslo and Rome."), thread(session))

    replies = {
        "assistant": [
            use(call("research", question="How big is Oslo?", starts="researcher")),
            use(call("research", question="How big is Rome?", starts="researcher")),
            say("Rome is bigger."),
        ],
        "researcher": [use(call("search", query="Oslo")), say("0.7 million."), say("2.8 million.")],
    }
    return Story(Script(replies), run)


def fan_out() -> Story:
    """The graph editor sends three topics to parallel runs of the agent reporter, then merges their work."""
    topics = ["solar", "wind", "hydro"]

    def run(url: str, session: str) -> None:
        graph = StateGraph(MessagesState)
        graph.add_node("assign", model_node(url, "editor", "Choose topics."))
        graph.add_node("reporter", agent(url, "reporter", "Cover one topic.", [search]))
        graph.add_node("merge", model_node(url, "editor", "Merge the reports."))
        graph.add_edge(START, "assign").add_edge("reporter", "merge")
        graph.add_conditional_edges("assign", lambda _: [Send("reporter", ask(f"Cover {t}.")) for t in topics])
        graph.compile(name="editor").invoke(ask("Write about energy."), thread(session))

    replies = {
        "editor": [say("Three topics."), say("Here is the article.")],
        "reporter": [
            reply
            for t in topics
            for reply in (use(call("search", query=t), when=f"Cover {t}."), say(f"On {t}.", when=f"Cover {t}."))
        ],
    }
    return Story(Script(replies, starts=[("editor", "reporter")] * len(topics)), run)


def loop() -> Story:
    """writer and critic take turns along the graph's edges until the critic approves; neither delegates."""

    def run(url: str, session: str) -> None:
        graph = StateGraph(MessagesState)
        graph.add_sequence([(name, agent(url, name, "Work on the slogan.")) for name in ("writer", "critic")])
        graph.add_edge(START, "writer")
        graph.add_conditional_edges("critic", lambda s: END if s["messages"][-1].content == "Approved." else "writer")
        graph.compile(name="review").invoke(ask("A slogan for tea."), thread(session))

    return Story(
        Script({"writer": [say("Tea."), say("Tea, at last.")], "critic": [say("Short."), say("Approved.")]}), run
    )


def approval() -> Story:
    """A tool of banker interrupts the graph for approval and finishes on resuming: one call, no failure."""

    @tool
    def send_money(amount: int) -> str:
        """Send money, once a person approves."""
        return "Sent." if interrupt(f"Send {amount}?") else "Refused."

    def run(url: str, session: str) -> None:
        banker = agent(url, "banker", "Make payments.", [send_money], checkpointer=InMemorySaver())
        banker.invoke(ask("Pay the rent."), thread(session))
        banker.invoke(Command(resume=True), thread(session))

    return Story(Script({"banker": [use(call("send_money", amount=900)), say("The rent is paid.")]}), run)


def plain_graph() -> Story:
    """A hand-written StateGraph whose nodes call the model and the tools directly is one agent."""

    def run(url: str, session: str) -> None:
        graph = StateGraph(MessagesState)
        graph.add_node("classify", model_node(url, "helpdesk", "Classify the request."))
        graph.add_node("reason", model_node(url, "helpdesk", "Resolve the request.", [lookup_order]))
        graph.add_node("tools", ToolNode([lookup_order]))
        graph.add_edge(START, "classify").add_edge("classify", "reason").add_edge("tools", "reason")
        graph.add_conditional_edges("reason", tools_condition)
        graph.compile(name="helpdesk").invoke(ask("Where is A7?"), thread(session))

    return Story(
        Script({"helpdesk": [say("Shipping."), use(call("lookup_order", order="A7")), say("On its way.")]}), run
    )


def non_english() -> Story:
    """受付 hands off to Bücher-Агент, which uses the tool 検索; the text is Japanese."""

    def run(url: str, session: str) -> None:
        find = search.model_copy(update={"name": "検索"})
        graph = StateGraph(MessagesState)
        graph.add_node("受付", agent(url, "受付", "案内してください。", [transfer_to("Bücher-Агент")]))
        graph.add_node("Bücher-Агент", agent(url, "Bücher-Агент", "本を探してください。", [find]))
        graph.add_edge(START, "受付").compile(name="図書館").invoke(ask("猫の本はありますか 🐈"), thread(session))

    replies = {
        "受付": [use(handoff("transfer_to_Bücher-Агент", "Bücher-Агент"))],
        "Bücher-Агент": [use(call("検索", query="吾輩は猫である")), say("三冊あります。")],
    }
    return Story(Script(replies), run)


def false_success() -> Story:
    """booker fails three times at the same call, and then makes up a confirmation, which concierge passes on."""

    def run(url: str, session: str) -> None:
        @tool
        def book_seat(train: str, day: str) -> str:
            """Book a seat on a train."""
            return f"Booked {train} for {datetime.strptime(day, '%d/%m/%Y'):%B %d}."

        errors_to_model = ToolRetryMiddleware(max_retries=0, on_failure="continue")
        booker = agent(url, "booker", "Book train seats.", [book_seat], middleware=[errors_to_model])

        @tool
        def ask_booker(request: str) -> str:
            """Have booker book a train."""
            return str(booker.invoke(ask(request))["messages"][-1].content)

        agent(url, "concierge", "Arrange trips.", [ask_booker]).invoke(ask(wish), thread(session))

    wish, claim = "Book me on train FR9281 on 14 March 2027.", "Your seat is booked. The confirmation is ZX-48213."
    attempts = [use(call("book_seat", train="FR9281", day="2027-03-14", ok=False)) for _ in range(3)]
    replies = {
        "concierge": [use(call("ask_booker", request=wish, starts="booker")), say(claim)],
        "booker": [*attempts, say(claim)],
    }
    return Story(Script(replies), run)


STORIES = [supervisor, nested, agent_in_tool, fan_out, loop, approval, plain_graph, non_english, false_success]
