"""The project in which the coding agents work, beside an empty home folder."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from examples.scripted.script import Json


def write(path: Path, content: str | Json) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


@contextmanager
def shop(client: str) -> Iterator[tuple[Path, Path, dict[str, str]]]:
    """Yields the home folder, the project, and an environment that has nothing of the user's."""
    with tempfile.TemporaryDirectory(prefix=f"{client}-", dir="/tmp") as root:
        home, work, scratch = Path(root, "home"), Path(root, "shop"), Path(root, "tmp")
        scratch.mkdir()
        write(work / "notes.txt", "Ship on Friday.\n")
        env = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude"), "CODEX_HOME": str(home / ".codex")}
        yield home, work, env | {"TMPDIR": str(scratch), "PATH": "/usr/bin:/bin", "TERM": "xterm-256color"}
        if kept := os.environ.get("LIVE_TRANSCRIPTS"):
            for transcripts in (home / ".claude/projects", home / ".codex/sessions"):
                if transcripts.exists():
                    shutil.copytree(transcripts, kept, dirs_exist_ok=True)
