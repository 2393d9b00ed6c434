"""A scripted model on loopback, so that real agent runtimes run without a key or a network."""

from .cli import Story, installed, play
from .script import Call, Reply, Script, call, handoff, prompt, say, use

__all__ = ["Call", "Reply", "Script", "Story", "call", "handoff", "installed", "play", "prompt", "say", "use"]
