"""Serves a script over the OpenAI, Anthropic and Gemini HTTP APIs."""

import json
import select
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from . import wire
from .script import Json, Script, Served


def system_prompt(request: Json) -> str:
    given = [request.get(key) for key in ("system", "instructions", "systemInstruction")]
    messages = request.get("messages") or request.get("input") or []
    given += [m for m in messages if isinstance(m, dict) and m.get("role") in ("system", "developer")]
    return json.dumps(given, ensure_ascii=False)


def respond(served: Served, path: str, request: Json, uid: str) -> tuple[Json, Iterator[Json]]:
    """Returns the reply whole, and as the events of a stream."""
    if path.endswith("/messages"):
        return {}, wire.anthropic_stream(served, request["model"], uid)
    if path.endswith("enerateContent"):
        whole = wire.gemini(served, path.rpartition("/")[2].partition(":")[0], uid)
        return whole, wire.gemini_stream(whole)
    if path.endswith("/responses"):
        echoed = {"instructions": request.get("instructions"), "tools": request.get("tools", [])}
        whole = wire.openai_response(served, request["model"], uid) | echoed
        return whole, wire.openai_response_stream(whole)
    whole = wire.openai_chat(served, request["model"], uid)
    return whole, wire.openai_chat_stream(whole)


def server_sent(event: Json) -> str:
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


@contextmanager
def listen(handler: type[BaseHTTPRequestHandler]) -> Iterator[str]:
    """Serves on a free loopback port and yields the base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Handler(BaseHTTPRequestHandler):
    """A quiet handler with the two steps that every POST needs."""

    def body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"]))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def send(self, status: int, media_type: str, body: str, request_id: str = "", missing: int = 0) -> None:
        """missing is how many bytes it promises beyond those that it sends."""
        data = body.encode()
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(data) + missing))
        if request_id:
            self.send_header("request-id", request_id)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serve(script: Script) -> Iterator[str]:
    """Serves the script and yields the model's base URL."""

    class Model(Handler):
        def refuse(self, status: int, message: str) -> None:
            problem = {"error": {"type": "invalid_request_error", "code": status, "message": message}}
            self.send(status, "application/json", json.dumps(problem))

        def do_POST(self) -> None:
            path, request, uid = urlsplit(self.path).path, json.loads(self.body()), uuid.uuid4().hex[:12]
            if path.endswith("/count_tokens"):
                return self.send(200, "application/json", json.dumps({"input_tokens": 100}))
            if not path.endswith(("/messages", "enerateContent", "/responses", "/completions")):
                return self.refuse(404, "the scripted model has no such route")
            text = json.dumps(request, ensure_ascii=False)
            try:
                served = script.answer(system_prompt(request), text, cache_writes=path.endswith("/messages"))
            except LookupError as error:
                return self.refuse(400, str(error))
            if served.reply.status != 200:
                return self.refuse(served.reply.status, served.reply.text)
            whole, events = respond(served, path, request, uid)
            if not request.get("stream") and not path.endswith(":streamGenerateContent"):
                return self.send(200, "application/json", json.dumps(whole), f"req_{uid}")
            stream = [server_sent(event) for event in events]
            if served.reply.stream == "ends":
                return self.send(200, "text/event-stream", "".join(stream), f"req_{uid}")
            closing = 3 if path.endswith("/messages") else 1  # the events that follow the text
            self.send(200, "text/event-stream", "".join(stream[:-closing]), f"req_{uid}", missing=100)
            # Waits for the client to hang up. Even a break waits a little, or Node would drop what it has not yet read.
            select.select([self.connection], [], [], 30 if served.reply.stream == "stalls" else 0.3)

    with listen(Model) as url:
        yield url
