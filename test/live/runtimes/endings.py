"""What the stories of runs that crash, pause or recover have in common."""

from typing import NoReturn

from examples.scripted import Ending, Reply, Script, call, use

COMPLETED, UNKNOWN = Ending("completed"), Ending("unknown")
QUESTION, ANSWER, HALF_ANSWER = "Where is order A1?", "It has shipped.", "It has"
MISSING_KEY = "shipping_plan"


def throw(*_: object, **__: object) -> NoReturn:
    raise KeyError(MISSING_KEY)


def crash(span: str, error: str = MISSING_KEY) -> Ending:
    return Ending("failed", error, span)


def script(*replies: Reply) -> Script:
    return Script({"clerk": list(replies)})


def look_up(order: str = "A1", *, ok: bool = True) -> Reply:
    return use(call("lookup_order", order=order, ok=ok))


def lookup_order(order: str) -> str:
    """Look up an order."""
    return f"Order {order} has shipped."
