"""The scripts and the endings for vercel_endings.ts."""

import json
import subprocess
from collections.abc import Callable
from functools import cache

from endings import ANSWER, COMPLETED, HALF_ANSWER, UNKNOWN, crash, look_up, script
from examples.scripted import Story, break_off, say, stall
from node import NODE, PACKAGES
from vercel_ai import main


@cache
def player() -> subprocess.Popen[str]:
    """One process for all stories. It ends when its input closes."""
    command = [NODE, str(PACKAGES.parent / "build/vercel_endings.js")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def playing(story: str) -> Callable[[str, str], None]:
    def run(url: str, session: str) -> None:
        node = player()
        assert node.stdout is not None
        print(story, url, session, file=node.stdin, flush=True)
        error = json.loads(node.stdout.readline())
        if error:
            raise RuntimeError(error)

    return run


def workflow_throws() -> Story:
    """The application's span save, within support, throws after clerk has answered."""
    return Story(script(say(ANSWER)), playing("workflow_throws"), crash("save"))


def agent_throws() -> Story:
    """clerk's prepareStep throws before its second model call."""
    return Story(script(look_up()), playing("agent_throws"), crash("invoke_agent|ai.generateText$"))


def guardrail_throws() -> Story:
    """The middleware that checks the model's answer throws."""
    return Story(script(say(ANSWER)), playing("guardrail_throws"), crash("chat|doGenerate"))


def output_refused() -> Story:
    """clerk's answer does not fit the schema of its output. The SDK throws after its spans have ended well."""
    return Story(script(say(ANSWER)), playing("output_refused"), crash("", "No object generated"), {"any": COMPLETED})


def step_limit() -> Story:
    """clerk stops at its step count, which throws nothing, before it has answered."""
    return Story(script(look_up()), playing("step_limit"), UNKNOWN)


def stream_breaks() -> Story:
    """The model's stream breaks after two words."""
    return Story(script(look_up(), break_off(HALF_ANSWER)), playing("streams"), crash("chat|doStream", "Failed"))


def stream_ends() -> Story:
    """The model's stream is read to its end."""
    return Story(script(say(ANSWER)), playing("streams"), COMPLETED)


def stream_left() -> Story:
    """The caller aborts the run after the model's first word."""
    return Story(script(stall(HALF_ANSWER)), playing("stream_left"), UNKNOWN)


def error_caught() -> Story:
    """clerk's tool throws, the SDK hands the error to the model, and clerk says so."""
    return Story(script(look_up(ok=False), say("Sorry, the look-up failed.")), playing("error_caught"), COMPLETED)


def awaits_approval() -> Story:
    """clerk's tool needs a person's approval, and nobody has answered yet."""
    return Story(script(look_up()), playing("awaits_approval"), UNKNOWN)


main(
    [workflow_throws, agent_throws, guardrail_throws, output_refused, step_limit, stream_breaks, stream_left]
    + [stream_ends, error_caught, awaits_approval]
)
