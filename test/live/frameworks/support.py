"""A shop's support desk, which several frameworks play: its questions and tools."""

from examples.scripted import call, use

QUESTION = "Where is my order A-1042? It may need a refund."
SHIPPED, DECLINED = "Order A-1042 has shipped.", "The refund failed: the gateway declined it."
LOOK_UP = use(call("lookup_order", order="A-1042"))
REFUND = use(call("issue_refund", order="A-1042", ok=False))


def lookup_order(order: str) -> str:
    """Look up an order.

    Args:
        order: Its id.
    """
    return f"Order {order} has shipped."


def issue_refund(order: str) -> str:
    """Refund an order.

    Args:
        order: Its id.
    """
    raise RuntimeError("the gateway declined the refund")
