"""The real Claude Code client, in an empty home folder and with no environment but what is set here."""

import json
import os
import shlex
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pexpect

from examples.scripted import Script, Story, call, play, prompt, say, use
from node import NODE, PACKAGES, installed
from shop import shop, write

KEY = "scripted-key-for-a-scripted-model"
CLIENT = "@anthropic-ai/claude-code"
COMMAND = [NODE, str(PACKAGES / CLIENT / "cli-wrapper.cjs"), "--model", "claude-sonnet-4-6"]
COMMAND += ["--tools", "Agent,Bash,Skill", "--system-prompt", "Help with the shop."]  # keeps the raw bodies small
MANAGED_SETTINGS = Path("examples/claude-code/managed-settings.json")

# Shows $1/etc over /etc to one process tree, so that the client finds managed settings that the machine does not have.
PRIVATE_ETC = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-ec"]
PRIVATE_ETC += ['mount -t overlay overlay -o "lowerdir=$1/etc:/etc" /etc; shift; exec "$@"', "sh"]


def telemetry() -> dict[str, str]:
    """The documented settings, pointed at the endpoint of this run."""
    settings: dict[str, str] = json.loads(MANAGED_SETTINGS.read_text())["env"]
    return settings | {key: value for key, value in os.environ.items() if key.startswith("OTEL_")}


@contextmanager
def project(url: str) -> Iterator[tuple[Path, dict[str, str]]]:
    """Yields a small project and the client's environment. The home folder lies beside the project."""
    with shop("claude") as (home, work, env):
        agent = "---\nname: reviewer\ndescription: Reviews notes.\ntools: Read, Bash\n---\n"
        write(work / ".claude/agents/reviewer.md", agent + prompt("reviewer", "Review the notes."))
        write(
            work / ".claude/skills/release/SKILL.md",
            "---\nname: release\ndescription: Cut a release.\n---\nRead notes.txt.",
        )
        hook = [{"matcher": "Bash", "hooks": [{"type": "command", "command": "true"}]}]
        permissions = {"allow": ["Bash(cat:*)", "Skill"], "defaultMode": "default"}
        write(
            work / ".claude/settings.json",
            {"hooks": {"PreToolUse": hook, "PostToolUse": hook}, "permissions": permissions},
        )
        first_run_answers = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(work): {"hasTrustDialogAccepted": True}},
        }
        write(home / ".claude/.claude.json", first_run_answers)
        yield (
            work,
            env
            | {
                "ANTHROPIC_API_KEY": KEY,
                "ANTHROPIC_BASE_URL": url,
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
                "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
                "CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1",
                "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
            },
        )


@contextmanager
def terminal(url: str, session: str, *flags: str) -> Iterator["pexpect.spawn[str]"]:
    """Yields the client at its prompt, configured only by managed settings, and then leaves it."""
    with project(url) as (work, env):
        write(work.parent / "etc/claude-code/managed-settings.json", {"env": telemetry()})
        command = shlex.join([*PRIVATE_ETC, str(work.parent), *COMMAND, *flags, "--session-id", session])
        with pexpect.spawn(command, cwd=work, env=env, timeout=90, dimensions=(50, 160), encoding="utf-8") as tty:
            tty.expect("shortcuts")
            yield tty
            enter(tty, "/exit")
            tty.expect(pexpect.EOF)


def enter(tty: "pexpect.spawn[str]", line: str) -> None:
    # Keys that arrive together are taken for a paste, in which Enter does not submit.
    for keys in (line, "\r"):
        while tty.expect([r"[\s\S]+", pexpect.TIMEOUT], timeout=0.7) == 0:
            pass
        tty.send(keys)


def subagents() -> Story:
    """With -p, the main agent runs the custom reviewer twice in parallel; one of the reviewer's commands fails."""

    def run(url: str, session: str) -> None:
        with project(url) as (work, env):
            env |= telemetry()
            command = [*COMMAND, "--session-id", session, "-p", "Review the notes."]
            subprocess.run(command, cwd=work, env=env, stdin=subprocess.DEVNULL, check=True, timeout=120)

    reviews = [
        call(
            "Agent",
            starts="reviewer",
            subagent_type="reviewer",
            description="Review",
            prompt=task,
            run_in_background=False,
        )
        for task in ("Check the notes.", "Check the plan.")
    ]
    replies = {
        "main": [use(*reviews), say("The notes are fine; the plan is missing.")],
        "reviewer": [
            use(call("Bash", command="cat notes.txt"), when="Check the notes."),
            say("Fine.", when="Check the notes."),
            use(call("Bash", command="cat plan.txt", ok=False), when="Check the plan."),
            say("Missing.", when="Check the plan."),
        ],
    }
    return Story(Script(replies, default_agent="main"), run)


def interactive() -> Story:
    """In a terminal, configured only by managed settings: a skill, a hooked command, /compact and one more prompt."""
    replies = [
        use(call("Skill", skill="release")),
        use(call("Bash", command="cat notes.txt")),
        say("Friday-it-is."),
        say("<summary>The release ships on Friday.</summary>"),
        say("You-are-welcome."),
    ]
    dialogue = {"Cut a release.": "Friday-it-is", "/compact": "Compacted", "Thank you.": "You-are-welcome"}

    def run(url: str, session: str) -> None:
        with terminal(url, session) as tty:
            for line, answer in dialogue.items():
                enter(tty, line)
                tty.expect(answer)

    return Story(Script({"main": replies}, default_agent="main"), run)


def no_session_id() -> None:
    os.environ["OTEL_METRICS_INCLUDE_SESSION_ID"] = "false"


def only_logs() -> None:
    no_session_id()
    os.environ["OTEL_TRACES_EXPORTER"] = "none"


def main(stories: Sequence[Callable[[], Story]]) -> None:
    instrumentations = {"built-in": lambda: None, "no-session-id": no_session_id, "logs-no-session-id": only_logs}
    unreported = {name: ["sessions"] for name in instrumentations if name.endswith("no-session-id")}
    play("claude-code", installed(CLIENT), instrumentations, stories, unreported=unreported)


if __name__ == "__main__":
    main([subagents, interactive])
