"""The real Codex CLI, configured by the documented [otel] table."""

import json
import os
import re
import subprocess
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from examples.scripted import Call, Ending, Script, Story, break_off, call, play, prompt, refuse, say, use
from node import NODE, PACKAGES, installed
from shop import shop, write

CLIENT = "@openai/codex"
COMMAND = [NODE, str(PACKAGES / CLIENT / "bin/codex.js"), "exec", "--json", "--skip-git-repo-check"]
SETTINGS = """
model = "gpt-5"
model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
{extra}
[model_providers.scripted]
name = "scripted"
base_url = "{url}"
env_key = "SCRIPTED_KEY"
stream_max_retries = 1
"""


def telemetry() -> str:
    """The documented table, pointed at the endpoint of this run."""
    table = Path("examples/codex/config.toml").read_text()
    endpoint = os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"]
    name, _, value = os.environ.get("OTEL_EXPORTER_OTLP_HEADERS", "").partition("=")
    headers = f'headers = {{ "{name}" = "{value}" }}\n' if name else ""
    table = table.replace("http://127.0.0.1:4318", endpoint).replace("protocol =", headers + "protocol =")
    if os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL") == "grpc":
        table = re.sub(r"/v1/logs|protocol = .*", "", table).replace("otlp-http", "otlp-grpc")
    if os.environ.get("CODEX_TRACES"):
        exporter = table[table.index("[otel.exporter") :]
        table += exporter.replace("exporter", "trace_exporter").replace("/v1/logs", "/v1/traces")
    return table


def with_traces() -> None:
    os.environ["CODEX_TRACES"] = "1"


def turns(*prompts: str, extra: str = "", again: str = "resume") -> Callable[[str, str], list[str]]:
    """Each prompt after the first resumes or forks the session, in a process of its own."""

    def run(url: str, _: str) -> list[str]:
        with shop("codex") as (home, work, env):
            write(home / ".codex/config.toml", SETTINGS.format(url=url, extra=extra) + telemetry())
            role = f'name = "reviewer"\ndescription = "Reviews."\ndeveloper_instructions = "{prompt("reviewer", "")}"\n'
            write(home / ".codex/agents/reviewer.toml", role)
            session = ""
            for text in prompts:
                done = subprocess.run(
                    [*COMMAND, *([again, session] if session else []), text],
                    cwd=work,
                    env=env | {"SCRIPTED_KEY": "scripted"},
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    check=True,
                    timeout=120,
                )
                session = json.loads(done.stdout.splitlines()[0])["thread_id"]
            # A subagent is a session too. Its id sorts after its parent's, since ids begin with the time.
            return sorted(rollout.stem[-len(session) :] for rollout in home.glob(".codex/sessions/**/*.jsonl"))

    return run


def shell(command: str, *, ok: bool = True) -> Call:
    return call("exec_command", ok=ok, cmd=command, login=False)


def commands() -> Story:
    """Two turns. In the first, one command works, one exits 1 and a tool does not exist. The second only answers."""
    replies = [
        use(shell("cat notes.txt"), shell("cat plan.txt", ok=False)),
        use(call("read_plan", ok=False)),
        say("We ship on Friday. There is no plan."),
        say("You are welcome."),
    ]
    return Story(Script({"codex": replies}, default_agent="codex"), turns("When do we ship?", "Thank you."))


def review(namespace: str, spawn: Call, wait: Call, extra: str = "") -> Story:
    replies = {
        "reviewer": [use(shell("cat notes.txt")), say("The notes say Friday.")],
        "codex": [
            use(replace(spawn, namespace=namespace)),
            use(replace(wait, namespace=namespace)),
            say("We ship on Friday."),
        ],
    }
    # Nothing says that the session of the subagent is the reviewer's.
    calls = [("codex", "spawn_agent"), ("codex", "wait_agent"), ("subagent", "exec_command")]
    shown = {
        "agents": ["codex", "reviewer", "subagent"],
        "tool_calls": [{"agent": agent, "tool": tool, "ok": True} for agent, tool in calls],
    }
    run = turns("Have the notes reviewed.", extra=extra)
    return Story(Script(replies, default_agent="codex"), run, figures_by={"any": shown})


def subagent() -> Story:
    """The main agent spawns the reviewer, which runs a command, and waits for it."""
    spawn = call("spawn_agent", starts="reviewer", agent_type="reviewer", message="Check the notes.")
    wait = call("wait_agent", targets=re.compile(r"agent_id\W+([0-9a-f-]{36})"))
    return review("multi_agent_v1", spawn, wait)


def subagent_v2() -> Story:
    """As subagent, with the feature multi_agent_v2."""
    task = {"task_name": "reviewer", "agent_type": "reviewer", "fork_turns": "none", "message": "Check the notes."}
    spawn = Call("spawn_agent", task, starts="reviewer")
    return review("collaboration", spawn, call("wait_agent"), "features.multi_agent_v2 = true")


def retry_works() -> Story:
    """The provider is overloaded, then the stream breaks, and the third attempt works."""
    script = Script({"codex": [refuse("overloaded", 503), break_off("On"), say("Hello.")]}, default_agent="codex")
    return Story(script, turns("Say hello."), Ending("completed"))


if __name__ == "__main__":
    play(
        "codex",
        installed(CLIENT),
        {"logs": lambda: None, "traces": with_traces},
        [commands, subagent, subagent_v2, retry_works],
    )
