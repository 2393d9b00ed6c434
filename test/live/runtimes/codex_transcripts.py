"""Codex sessions whose transcripts are hard to import."""

import re
from dataclasses import replace

from codex_cli import CLIENT, commands, retry_works, shell, subagent_v2, turns

from examples.scripted import Reply, Script, Story, call, play, say, use
from node import installed

READ_NOTES = use(shell("cat notes.txt"))


def script(*replies: Reply) -> Script:
    return Script({"codex": list(replies)}, default_agent="codex")


def fork() -> Story:
    """A session is forked. The fork's file refers to the first one's for its history."""
    run = turns("When do we ship?", "And in the fork?", again="fork")
    return Story(script(READ_NOTES, say("Friday."), say("Still Friday.")), run)


def compaction() -> Story:
    """The history is compacted within the first turn, and before the second."""
    replies = [READ_NOTES, say("A summary."), say("Friday."), say("Another summary."), say("You are welcome.")]
    return Story(script(*replies), turns("When do we ship?", "Thanks.", extra="model_auto_compact_token_limit = 480"))


def forked_subagent() -> Story:
    """A subagent starts with a copy of its parent's history."""
    spawn = call("spawn_agent", starts="subagent", fork_context=True, message="Check the notes.")
    wait = call("wait_agent", targets=re.compile(r"agent_id\W+([0-9a-f-]{36})"))
    spawn, wait = (replace(one, namespace="multi_agent_v1") for one in (spawn, wait))
    answer = say("Fine.", when="Check the notes.")
    replies = [say("Hello."), use(spawn), use(wait, when="agent_id"), answer, say("Friday.")]
    return Story(script(*replies), turns("Hi.", "Have the notes reviewed."))


stories = [commands, subagent_v2, retry_works, fork, compaction, forked_subagent]
play("codex", installed(CLIENT), {"logs": lambda: None}, stories)
