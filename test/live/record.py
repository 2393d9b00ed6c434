"""Records stories as golden cases: record.py [--transcripts] CASE_FOLDER ARGUMENTS_FOR_PYTHON...

{story} in the folder stands for each story's name. Paths of this machine are renamed in everything that is saved.
--transcripts takes one story of a coding agent, and also saves the files that the client keeps of it.
"""

import base64
import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from google.protobuf.json_format import ParseDict
from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import KeyValue

from examples.scripted.script import Json
from examples.scripted.server import Handler, listen

REQUESTS: dict[str, type[Message]] = {
    "traces": ExportTraceServiceRequest,
    "logs": ExportLogsServiceRequest,
    "metrics": ExportMetricsServiceRequest,
}
RENAMES = {
    sys.prefix: "/app/.venv",
    sys.base_prefix: "/usr",
    str(Path(os.environ["LIVE_NODE_MODULES"]).parent): "/app",
    os.getcwd(): "/app",
    f"{Path.home()}/": "/home/app/",
}
# The folder of shop.py, also as Claude Code spells it in the name of a project.
TEMPORARY = r"[/-]tmp[/-](?:claude|codex)-\w{8}|-tmp-claude-[\w-]{8}"
GZIP_OVER = 4000


def shorten_prose(body: str, keep: int = 120) -> str:
    """Claude Code's raw bodies repeat pages of the client's own prompts; their first words show the format."""
    return re.sub(r'"(?:[^"\\]|\\.)*"', lambda text: json.dumps(json.loads(text[0])[:keep], ensure_ascii=False), body)


def scrub(message: Message) -> None:
    if isinstance(message, KeyValue) and message.key == "body":
        message.value.string_value = shorten_prose(message.value.string_value)
    if isinstance(message, KeyValue) and message.key in ("host.name", "host.id", "process.owner"):
        message.value.string_value = "app"
    for field, value in message.ListFields():
        if isinstance(value, str):
            for old, new in RENAMES.items():
                value = value.replace(old, new)
            setattr(message, field.name, re.sub(TEMPORARY, "/app", value))
        elif isinstance(value, Message):
            scrub(value)
        elif field.message_type:
            for item in value:
                scrub(item)


def from_json(body: bytes, request: Message) -> Message:
    """OTLP writes ids in hex, where protobuf's own JSON has base64."""

    def ids_as_base64(fields: Json) -> Json:
        ids = {key: fields[key] for key in ("traceId", "spanId", "parentSpanId") if fields.get(key)}
        return fields | {key: base64.b64encode(bytes.fromhex(value)).decode() for key, value in ids.items()}

    return ParseDict(json.loads(body, object_hook=ids_as_base64), request, ignore_unknown_fields=True)


def save(case: Path, truth: Path, bodies: list[tuple[str, bytes]]) -> None:
    case.mkdir(parents=True, exist_ok=True)
    for old in case.glob("[0-9][0-9][0-9].*.pb*"):
        old.unlink()
    shutil.copy(truth, case)
    for number, (signal, body) in enumerate(bodies, 1):
        if len(body) > GZIP_OVER:
            (case / f"{number:03}.{signal}.pb.gz").write_bytes(gzip.compress(body, mtime=0))
        else:
            (case / f"{number:03}.{signal}.pb").write_bytes(body)


def save_transcripts(kept: Path, to: Path) -> None:
    shutil.rmtree(to, ignore_errors=True)
    for file in filter(Path.is_file, kept.rglob("*")):
        text = shorten_prose(re.sub(TEMPORARY, "/app", file.read_text()), keep=200)
        text = re.sub(r"Linux \d[\w.-]+", "Linux", text)
        saved = to / re.sub(TEMPORARY, "-app", str(file.relative_to(kept)))
        saved.parent.mkdir(parents=True, exist_ok=True)
        if len(text) > GZIP_OVER:
            saved.with_name(saved.name + ".gz").write_bytes(gzip.compress(text.encode(), mtime=0))
        else:
            saved.write_text(text)


def record(pattern: str, arguments: list[str], truths: Path, transcripts: Path | None) -> None:
    bodies: dict[int, list[tuple[str, bytes]]] = defaultdict(list)

    class Collector(Handler):
        def do_POST(self) -> None:
            signal = self.path.rpartition("/")[2]
            is_json = self.headers["Content-Type"] == "application/json"
            body = gzip.decompress(self.body()) if self.headers["Content-Encoding"] == "gzip" else self.body()
            request = from_json(body, REQUESTS[signal]()) if is_json else REQUESTS[signal].FromString(body)
            scrub(request)
            # A story flushes its telemetry before it writes its truth, so the truths so far number it.
            bodies[len(os.listdir(truths))].append((signal, request.SerializeToString()))
            self.send(200, self.headers["Content-Type"], "{}" if is_json else "")

    with listen(Collector) as url:
        env = {"OTEL_EXPORTER_OTLP_ENDPOINT": url, "OTEL_EXPORTER_OTLP_PROTOCOL": "http/protobuf"}
        env |= {"LIVE_TRANSCRIPTS": str(transcripts or "")}
        subprocess.run([sys.executable, *arguments, "--truth", truths], env=os.environ | env, check=True, timeout=300)
    for number, truth in enumerate(sorted(truths.glob("*/truth.json"), key=os.path.getmtime)):
        case = Path(pattern.format(story=truth.parent.name))
        if transcripts:
            save(case / "otlp", truth, [body for body in bodies[number] if body[0] != "metrics"])
            save_transcripts(transcripts, case / "transcripts")
        else:
            save(case, truth, bodies[number])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as kept:
        keeps = sys.argv[1] == "--transcripts"
        record(sys.argv[1 + keeps], sys.argv[2 + keeps :], Path(folder), Path(kept) if keeps else None)
