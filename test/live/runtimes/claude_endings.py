"""Claude Code runs that fail, and runs that only stop or recover."""

import json
import subprocess
from collections.abc import Callable

import pexpect

from claude_code import COMMAND, enter, main, project, telemetry, terminal
from endings import ANSWER, COMPLETED, HALF_ANSWER, QUESTION, UNKNOWN, crash
from examples.scripted import Reply, Script, Story, break_off, call, say, stall, use

READ_NOTES = use(call("Bash", command="cat notes.txt"))


def script(*replies: Reply) -> Script:
    return Script({"main": list(replies)}, default_agent="main")


def asking(*flags: str, retries: int = 0) -> Callable[[str, str], None]:
    def run(url: str, session: str) -> None:
        with project(url) as (work, env):
            env |= telemetry() | {"CLAUDE_CODE_MAX_RETRIES": str(retries)}
            env["CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK"] = "1"  # the scripted model only streams this API
            command = [*COMMAND, *flags, "--session-id", session, "-p", QUESTION]
            subprocess.run(command, cwd=work, env=env, stdin=subprocess.DEVNULL, check=True, timeout=120)

    return run


def interrupted(reply: Reply) -> Story:
    """Asks in a terminal, and presses Esc a second after the reply has begun."""
    replies = script(reply)

    def run(url: str, session: str) -> None:
        with terminal(url, session, "--allowedTools", "Bash") as tty:
            enter(tty, QUESTION)
            for _ in range(60):
                begun = replies.finished()
                tty.expect(pexpect.TIMEOUT, timeout=1)
                if begun:
                    break
            tty.send("\x1b")

    return Story(replies, run, UNKNOWN)


def hooked(event: str, command: str) -> Callable[[str, str], None]:
    return asking("--settings", json.dumps({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}}))


def step_limit() -> Story:
    """The client reaches --max-turns, and reports no error."""
    return Story(script(READ_NOTES), asking("--max-turns", "1"), crash("", "max turns"), {"any": UNKNOWN})


def hook_blocks() -> Story:
    """A hook blocks the prompt."""
    return Story(script(), hooked("UserPromptSubmit", "echo off topic >&2; exit 2"), UNKNOWN)


def hook_fails() -> Story:
    """A hook fails after the answer, which the client only notes."""
    return Story(script(say(ANSWER)), hooked("Stop", "exit 1"), COMPLETED)


def stream_breaks() -> Story:
    """The model's stream breaks after two words."""
    return Story(script(READ_NOTES, break_off(HALF_ANSWER)), asking(), crash("llm_request", "ECONNRESET"))


def stream_retried() -> Story:
    """The model's stream breaks, and the client's second try works."""
    return Story(script(break_off(HALF_ANSWER), say(ANSWER)), asking(retries=1), COMPLETED)


def stream_left() -> Story:
    """The user presses Esc while the model is writing."""
    return interrupted(stall(HALF_ANSWER))


def tool_interrupted() -> Story:
    """The user presses Esc while a command runs."""
    return interrupted(use(call("Bash", command="tail -f notes.txt", ok=False)))


main([step_limit, hook_blocks, hook_fails, stream_breaks, stream_retried, stream_left, tool_interrupted])
