"""Claude Code sessions whose transcripts are hard to import."""

import subprocess
from collections.abc import Callable

from claude_code import COMMAND, interactive, main, project, subagents, telemetry
from examples.scripted import Reply, Script, Story, call, refuse, say, use

READ_NOTES = call("Bash", command="cat notes.txt")


def processes(*flags: list[str]) -> Callable[[str, str], None]:
    """Runs the client once for each list of flags. The first starts the session, and the others resume it."""

    def run(url: str, session: str) -> None:
        with project(url) as (work, env):
            env |= telemetry() | {"CLAUDE_CODE_MAX_RETRIES": "0", "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1"}
            for number, own in enumerate(flags):
                command = [*COMMAND, "--resume" if number else "--session-id", session, *own]
                subprocess.run(command, cwd=work, env=env, stdin=subprocess.DEVNULL, check=False, timeout=120)

    return run


def fork() -> Story:
    """One command works and one is denied. The session is resumed, and then forked."""
    look = Reply(text="I will look.", calls=(READ_NOTES, call("Bash", command="rm notes.txt", ok=False)))
    replies = [look, say("Friday."), say("You are welcome."), use(READ_NOTES), say("Still Friday.")]
    run = processes(["-p", "When do we ship?"], ["-p", "Thanks."], ["--fork-session", "-p", "And in the fork?"])
    return Story(Script({"main": replies}, default_agent="main"), run)


def background() -> Story:
    """A subagent works in the background, and its end opens a second turn."""
    task = {"subagent_type": "reviewer", "description": "Review", "prompt": "Check the notes."}
    launch = call("Agent", starts="reviewer", ok=True, run_in_background=True, **task)
    replies = {"main": [use(launch), say("Started."), say("It is done.")], "reviewer": [use(READ_NOTES), say("Fine.")]}
    return Story(Script(replies, default_agent="main"), processes(["-p", "Review the notes."]))


def refused() -> Story:
    """The provider refuses the second request."""
    script = Script({"main": [use(READ_NOTES), refuse("no access", 403)]}, default_agent="main")
    return Story(script, processes(["-p", "When do we ship?"]))


main([subagents, interactive, fork, background, refused])
