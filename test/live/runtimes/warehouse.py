"""The second service of the two-services story. It prints its URL and serves until its input closes."""

import sys

from langchain_core.tools import tool
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry import propagate, trace

from examples.langgraph.stories import agent, ask
from examples.scripted.server import Handler, listen
from examples.telemetry import export_spans

LangChainInstrumentor().instrument(tracer_provider=export_spans("warehouse"))
tracer = trace.get_tracer("warehouse")


@tool
def count_stock(item: str) -> int:
    """Count an item."""
    return 4


class Warehouse(Handler):
    def do_POST(self) -> None:
        caller = propagate.extract({key.lower(): value for key, value in self.headers.items()})
        with tracer.start_as_current_span("POST /", caller, trace.SpanKind.SERVER, {"http.request.method": "POST"}):
            with tracer.start_as_current_span("SELECT shelves", attributes={"db.system.name": "sqlite"}):
                keeper = agent(sys.argv[1], "stock_keeper", "Count stock.", [count_stock])
            answer = keeper.invoke(ask(self.body().decode()))["messages"][-1].content
        self.send(200, "text/plain", answer)


with listen(Warehouse) as url:
    print(url, flush=True)
    sys.stdin.read()
