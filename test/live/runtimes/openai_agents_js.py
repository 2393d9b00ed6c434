"""The script and the truth for openai_agents_js.ts."""

from examples.scripted import Script, Story, call, handoff, play, say, use
from node import installed, run_node


def travel(api: str) -> Story:
    replies = {
        "triage": [use(handoff("transfer_to_Booking_Agent", "Booking Agent"))],
        "Booking Agent": [
            use(call("find_flight", city="Atlantis", ok=False)),
            use(call("find_flight", city="Kyoto")),
            use(call("translate", input="Flight 12", starts="translator")),
            say("Booked: 12便."),
        ],
        "translator": [say("12便")],
    }
    return Story(Script(replies), lambda url, session: run_node("openai_agents_js", url, session, api))


def responses() -> Story:
    """triage hands off to Booking Agent, whose tool fails once and which calls translator as a tool."""
    return travel("responses")


def chat() -> Story:
    """As responses, over the Chat Completions API."""
    return travel("chat_completions")


if __name__ == "__main__":
    versions = installed("@openai/agents", "@arizeai/openinference-instrumentation-openai-agents")
    play("openai-agents", versions, {"openinference": lambda: None}, [responses, chat])
