"""A scripted model on loopback, so that real agent runtimes run without a key or a network."""

from .cli import Ending, Story, installed, play
from .script import Call, Reply, Script, break_off, call, handoff, prompt, refuse, say, stall, use

__all__ = [
    "Call",
    "Ending",
    "Reply",
    "Script",
    "Story",
    "break_off",
    "call",
    "handoff",
    "installed",
    "play",
    "prompt",
    "refuse",
    "say",
    "stall",
    "use",
]
