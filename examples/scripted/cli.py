"""The command line that every example shares: play stories, and write down what happened."""

import argparse
import json
import sys
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from .script import Json, Script
from .server import serve


@dataclass(frozen=True)
class Ending:
    """How a run ends. A failed one names words of its error, and a pattern for the span that it came from."""

    outcome: Literal["completed", "failed", "unknown"]
    error: str = ""
    span: str = ""


@dataclass(frozen=True)
class Story:
    """A script, and the program that runs agents on it, given the model's URL and a session id.

    A program whose runtime chooses the ids returns those.
    """

    script: Script
    run: Callable[[str, str], list[str] | None]
    ending: Ending | None = None
    # The ending as an instrumentation shows it, where that is not what happened. "any" stands for them all.
    shown_by: Mapping[str, Ending] = field(default_factory=dict)
    # The keys of the truth that an instrumentation shows otherwise. "any" stands for them all.
    figures_by: Mapping[str, Json] = field(default_factory=dict)

    @property
    def fails(self) -> bool:
        return self.ending is not None and self.ending.outcome == "failed"

    def play(self, session: str) -> list[str]:
        """Gives the sessions' ids. Raises unless the program throws exactly when its ending says so."""
        with serve(self.script) as url:
            try:
                sessions = self.run(url, session)
            except Exception as error:
                if not self.fails:
                    raise
                print(f"the run threw {error!r}")
                return [session]
        if self.fails:
            raise RuntimeError("the run should have thrown")
        return sessions or [session]


def installed(*packages: str) -> dict[str, str]:
    return {"python": sys.version.split()[0]} | {package: version(package) for package in packages}


def play(
    runtime: str,
    versions: Mapping[str, str],
    instrumentations: Mapping[str, Callable[[], None]],
    stories: Sequence[Callable[[], Story]],
    flush: Callable[[], None] = lambda: None,
    unreported: Mapping[str, Sequence[str]] = {},
) -> None:
    """Plays the stories named on the command line. A story's docstring describes it.

    unreported names, by instrumentation, the figures of the truth that it does not send.
    """
    by_name = {story.__name__.replace("_", "-"): story for story in stories}
    parser = argparse.ArgumentParser(
        description=f"Run {runtime} agents on a scripted model and export their telemetry."
    )
    parser.add_argument("story", nargs="*", help=f"any of {', '.join(by_name)} (default: all)")
    parser.add_argument("--instrumentation", choices=list(instrumentations), default=next(iter(instrumentations)))
    parser.add_argument("--truth", type=Path, metavar="DIR", help="write what happened to DIR/<story>/truth.json")
    parser.add_argument("--again", action="store_true", help="play each story that fails once more, as <story>-again")
    args = parser.parse_args()
    if unknown := set(args.story) - set(by_name):
        parser.error(f"unknown story: {', '.join(sorted(unknown))}")

    instrumentations[args.instrumentation]()
    names = args.story or list(by_name)
    if args.again:
        again = {f"{name}-again": by_name[name] for name in names if by_name[name]().fails}
        by_name, names = by_name | again, [*names, *again]
    for name in names:
        story = by_name[name]()
        sessions = story.play(str(uuid.uuid4()))
        flush()
        truth = {
            "runtime": runtime,
            "versions": versions,
            "settings": {"instrumentation": args.instrumentation, "model": "scripted, over HTTP"},
            "story": by_name[name].__doc__,
            "sessions": sessions,
            **story.script.truth(),
            "not_in_telemetry": [f"{key}: no span reports them" for key in unreported.get(args.instrumentation, [])],
        }
        if story.ending:
            truth["ending"] = asdict(story.shown_by.get(args.instrumentation, story.shown_by.get("any", story.ending)))
        if shown := story.figures_by.get(args.instrumentation, story.figures_by.get("any")):
            truth["as_telemetry_shows"] = shown
        print(f"{name}: session {sessions[0]}, {truth['model_calls']} model calls")
        if args.truth:
            (args.truth / name).mkdir(parents=True, exist_ok=True)
            (args.truth / name / "truth.json").write_text(json.dumps(truth, indent=2, ensure_ascii=False) + "\n")
