"""What the model says, and the truth about a run that follows from it."""

import re
import threading
from dataclasses import dataclass, field, replace
from typing import Any, Literal

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    """A tool call that the model asks for, and what comes of it."""

    tool: str
    args: Json
    ok: bool = True
    starts: str = ""  # the agent that the call starts
    is_tool: bool = True  # false for a runtime's own handoff mechanism
    namespace: str = ""  # of the tool, in the Responses API

    def answering(self, request: str) -> "Call":
        """Fills in each argument that is a pattern with all its matches in the request, such as a new id."""
        patterns = {name: value for name, value in self.args.items() if isinstance(value, re.Pattern)}
        return replace(self, args=self.args | {name: found.findall(request) for name, found in patterns.items()})


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[Call, ...] = ()
    when: str = ""  # only for a request that holds this text; tells parallel runs of one agent apart
    # A stream may stop after the text, short of its end and its usage.
    stream: Literal["ends", "breaks", "stalls"] = "ends"
    status: int = 200  # any other makes the text an error's message


@dataclass(frozen=True)
class Usage:
    """Totals: input includes both cache buckets, and output includes reasoning."""

    input: int
    cache_read: int
    cache_write: int
    output: int
    reasoning: int


@dataclass(frozen=True)
class Served:
    number: int
    agent: str
    reply: Reply
    usage: Usage


def say(text: str, when: str = "") -> Reply:
    return Reply(text=text, when=when)


def break_off(text: str) -> Reply:
    return Reply(text=text, stream="breaks")


def refuse(message: str, status: int = 400) -> Reply:
    return Reply(text=message, status=status)


def stall(text: str) -> Reply:
    """A stream that is still open when its reader leaves."""
    return Reply(text=text, stream="stalls")


def use(*calls: Call, when: str = "") -> Reply:
    return Reply(calls=calls, when=when)


def call(tool: str, /, *, ok: bool = True, starts: str = "", **args: object) -> Call:
    return Call(tool, args, ok, starts)


def handoff(tool: str, to: str, /, **args: object) -> Call:
    return Call(tool, args, starts=to, is_tool=False)


def prompt(agent: str, instructions: str) -> str:
    """A system prompt by which the scripted model recognises the agent."""
    return f"{marker(agent)} {instructions}"


def marker(agent: str) -> str:
    return f"Your name is {agent}."


@dataclass
class Script:
    """Each agent's replies, in order."""

    replies: dict[str, list[Reply]]
    starts: list[tuple[str, str]] = field(default_factory=list)  # delegations made by code, not by the model
    silent: list[str] = field(default_factory=list)  # agents that start, but never reach the model
    default_agent: str = ""  # takes the requests whose system prompt names no agent
    metered: bool = False  # input tokens follow the size of each request, at one for four characters
    served: list[Served] = field(default_factory=list)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def answer(self, system: str, request: str, *, cache_writes: bool) -> Served:
        """Takes the next reply of the agent that the system prompt names."""
        agent = next((name for name in self.replies if marker(name) in system), self.default_agent)
        with self._lock:
            reply = next((r for r in self.replies.get(agent, []) if r.when in request), None)
            if reply is None:
                raise LookupError(f"the script has no reply left for agent {agent!r}")
            self.replies[agent].remove(reply)
            reply = replace(reply, calls=tuple(c.answering(request) for c in reply.calls))
            n = len(self.served) + 1
            usage = Usage(
                input=len(request) // 4 if self.metered else 400 + 37 * n,
                cache_read=128 if n > 1 and not self.metered else 0,
                cache_write=50 if cache_writes else 0,
                output=30 + 3 * n,
                reasoning=0 if cache_writes else 8,
            )
            if reply.stream != "ends" or reply.status != 200:
                usage = Usage(0, 0, 0, 0, 0)
            self.served.append(Served(n, agent, reply, usage))
            return self.served[-1]

    def finished(self) -> bool:
        with self._lock:
            return not any(self.replies.values())

    def truth(self) -> Json:
        """What happened, counted from the replies that were really served."""
        if not self.finished():
            raise RuntimeError(f"the run ended before its script: {self.replies}")
        calls = [(s.agent, c) for s in self.served for c in s.reply.calls]
        delegations = self.starts + [(agent, c.starts) for agent, c in calls if c.starts]
        agents = [s.agent for s in self.served] + [name for pair in delegations for name in pair] + self.silent
        return {
            "agents": list(dict.fromkeys(agents)),
            "tool_calls": [{"agent": agent, "tool": c.tool, "ok": c.ok} for agent, c in calls if c.is_tool],
            "delegations": [{"from": sender, "to": receiver} for sender, receiver in delegations],
            "model_calls": sum(s.reply.stream != "breaks" and s.reply.status == 200 for s in self.served),
            "input_tokens": sum(s.usage.input for s in self.served),
            "output_tokens": sum(s.usage.output for s in self.served),
            "cache_read_tokens": sum(s.usage.cache_read for s in self.served),
            "cache_write_tokens": sum(s.usage.cache_write for s in self.served),
            "reasoning_tokens": sum(s.usage.reasoning for s in self.served),
        }
