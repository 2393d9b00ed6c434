"""Serves a script over the OpenAI, Anthropic and Gemini HTTP APIs."""

import json
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from . import wire
from .script import Json, Script


def system_prompt(request: Json) -> str:
    given = [request.get(key) for key in ("system", "instructions", "systemInstruction")]
    messages = request.get("messages") or request.get("input") or []
    given += [m for m in messages if isinstance(m, dict) and m.get("role") in ("system", "developer")]
    return json.dumps(given, ensure_ascii=False)


def respond(script: Script, path: str, request: Json, uid: str) -> tuple[str, str]:
    """Returns the media type and the body of the answer."""
    if path.endswith("/count_tokens"):
        return "application/json", json.dumps({"input_tokens": 100})
    anthropic = path.endswith("/messages")
    served = script.answer(system_prompt(request), json.dumps(request, ensure_ascii=False), cache_writes=anthropic)
    if anthropic:
        events = wire.anthropic_stream(served, request["model"], uid)
        return "text/event-stream", "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
    if path.endswith(":generateContent"):
        body = wire.gemini(served, path.rpartition("/")[2].partition(":")[0], uid)
    elif path.endswith("/responses"):
        echoed = {"instructions": request.get("instructions"), "tools": request.get("tools", [])}
        body = wire.openai_response(served, request["model"], uid) | echoed
    else:
        body = wire.openai_chat(served, request["model"], uid)
    return "application/json", json.dumps(body)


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

    def send(self, status: int, media_type: str, body: str, request_id: str = "") -> None:
        data = body.encode()
        self.send_response(status)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(data)))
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
        def do_POST(self) -> None:
            uid = uuid.uuid4().hex[:12]
            try:
                self.send(200, *respond(script, urlsplit(self.path).path, json.loads(self.body()), uid), f"req_{uid}")
            except LookupError as error:
                problem = {"error": {"type": "invalid_request_error", "message": str(error)}}
                self.send(400, "application/json", json.dumps(problem))

    with listen(Model) as url:
        yield url
