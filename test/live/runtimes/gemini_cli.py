"""The real Gemini CLI, configured by the documented variables."""

import os
import subprocess
from collections.abc import Callable

from examples.scripted import Ending, Reply, Script, Story, call, play, prompt, refuse, say, use
from node import NODE, PACKAGES, installed
from shop import shop, write

CLIENT = "@google/gemini-cli"
COMMAND = [NODE, str(PACKAGES / CLIENT / "bundle/gemini.js"), "--model", "gemini-2.5-pro"]
SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "tools": {"useRipgrep": False, "allowed": ["run_shell_command(cat)", "invoke_agent"]},
    "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
}
chosen = {"GEMINI_TELEMETRY_ENABLED": "true"}


def telemetry() -> dict[str, str]:
    grpc = os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL") == "grpc"
    return chosen | {
        "GEMINI_TELEMETRY_OTLP_PROTOCOL": "grpc" if grpc else "http",
        "OTEL_EXPORTER_OTLP_ENDPOINT": os.environ["OTEL_EXPORTER_OTLP_ENDPOINT"],
        "OTEL_EXPORTER_OTLP_HEADERS": os.environ.get("OTEL_EXPORTER_OTLP_HEADERS", ""),
    }


def turns(*prompts: str) -> Callable[[str, str], None]:
    """Each prompt after the first resumes the session, in a process of its own."""

    def run(url: str, session: str) -> None:
        with shop("gemini") as (home, work, env):
            write(home / ".gemini/settings.json", SETTINGS)
            write(home / "system.md", "Help with the shop.")  # keeps the recordings small
            head = "---\nname: reviewer\ndescription: Reviews notes.\ntools: [read_file]\n---\n"
            write(home / ".gemini/agents/reviewer.md", head + prompt("reviewer", "Review the notes."))
            env |= telemetry() | {"GEMINI_API_KEY": "scripted", "GOOGLE_GEMINI_BASE_URL": url}
            env["GEMINI_SYSTEM_MD"] = str(home / "system.md")
            for number, text in enumerate(prompts):
                command = [*COMMAND, "--resume" if number else "--session-id", session, "--prompt", text]
                subprocess.run(command, cwd=work, env=env, stdin=subprocess.DEVNULL, check=True, timeout=180)

    return run


def tools() -> Story:
    """Two turns. Two files are read side by side, of which one is missing; a command exits 1; a tool does not exist."""
    replies = [
        use(call("read_file", file_path="notes.txt"), call("read_file", file_path="plan.txt", ok=False)),
        use(call("run_shell_command", command="cat plan.txt", ok=False)),
        use(call("read_plan", ok=False)),
        say("We ship on Friday. There is no plan."),
        say("You are welcome."),
    ]
    # Without content, nothing tells of the exit code.
    outcomes = [("read_file", True), ("read_file", False), ("run_shell_command", True), ("read_plan", False)]
    shown = {"tool_calls": [{"agent": "gemini-cli", "tool": tool, "ok": ok} for tool, ok in outcomes]}
    script = Script({"gemini-cli": replies}, default_agent="gemini-cli")
    return Story(script, turns("When do we ship?", "Thank you."), figures_by={"no-content": shown})


def subagents() -> Story:
    """The main agent runs the reviewer twice side by side; one of the reviewer's files is missing."""
    tasks = {"Check the notes.": "notes.txt", "Check the plan.": "plan.txt"}
    reviews = [call("invoke_agent", starts="reviewer", agent_name="reviewer", prompt=task) for task in tasks]
    replies: dict[str, list[Reply]] = {
        "reviewer": [],
        "gemini-cli": [use(*reviews), say("The notes are fine; the plan is missing.")],
    }
    for task, path in tasks.items():
        found = path == "notes.txt"
        replies["reviewer"] += [
            use(call("read_file", file_path=path, ok=found), when=task),
            use(call("complete_task", result="Fine." if found else "Missing."), when=task),
        ]
    return Story(Script(replies, default_agent="gemini-cli"), turns("Review the notes."))


def request_refused() -> Story:
    """The provider refuses the second request."""
    replies = [use(call("read_file", file_path="notes.txt")), refuse("the prompt is too long")]
    ending = Ending("failed", "the prompt is too long", "gemini-2.5-pro")
    return Story(Script({"gemini-cli": replies}, default_agent="gemini-cli"), turns("When do we ship?"), ending)


def retry_works() -> Story:
    """The provider is overloaded, and the second attempt works."""
    script = Script({"gemini-cli": [refuse("overloaded", 503), say("Hello.")]}, default_agent="gemini-cli")
    return Story(script, turns("Say hello."), Ending("completed"))


if __name__ == "__main__":
    play(
        "gemini-cli",
        installed(CLIENT),
        {
            "default": lambda: None,
            "traces": lambda: chosen.update(GEMINI_TELEMETRY_TRACES_ENABLED="true"),
            "no-content": lambda: chosen.update(GEMINI_TELEMETRY_LOG_PROMPTS="false"),
        },
        [tools, subagents, request_refused, retry_works],
    )
