"""The script and the truth for vercel_ai.ts."""

import os
import subprocess
from collections.abc import Callable, Sequence

from examples.scripted import Script, Story, call, play, say, use
from node import NODE, PACKAGES, installed


def legacy() -> None:
    """The span format of AI SDK 6 and earlier."""
    os.environ["AI_TELEMETRY"] = "legacy"


def concierge() -> Story:
    """concierge's tool runs the agent sommelier, whose own tool fails once."""

    def run(url: str, session: str) -> None:
        subprocess.run([NODE, PACKAGES.parent / "build/vercel_ai.js", url, session], check=True, timeout=120)

    replies = {
        "concierge": [use(call("askSommelier", question="Wine for fish?", starts="sommelier")), say("Try the Grüner.")],
        "sommelier": [
            use(call("checkCellar", wine="Chablis", ok=False), call("checkCellar", wine="Grüner")),
            say("Grüner."),
        ],
    }
    return Story(Script(replies), run)


def main(stories: Sequence[Callable[[], Story]]) -> None:
    play(
        "vercel-ai",
        installed("ai", "@ai-sdk/otel"),
        {"built-in": lambda: None, "legacy": legacy},
        stories,
        unreported={"built-in": ["reasoning_tokens"]},
    )


if __name__ == "__main__":
    main([concierge])
