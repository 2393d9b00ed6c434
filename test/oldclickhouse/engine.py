"""Runs the statements that it is sent in ClickHouse's library build. Arguments: the library's folder, a data folder."""

import importlib
import sys
import tempfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

sys.path.insert(0, sys.argv[1])
chdb = importlib.import_module("_chdb")
keeps_the_engine_open = chdb.connect(sys.argv[2])


def run(settings: dict[str, str], body: bytes) -> bytes:
    del settings["default_format"], settings["client_protocol_version"]
    database, insert = settings.pop("database", "default"), settings.pop("query", "")
    connection = chdb.connect(sys.argv[2])
    try:
        connection.query(f"USE `{database}`", "Null")
        if settings:
            connection.query("SET " + ", ".join(f"{name} = '{value}'" for name, value in settings.items()), "Null")
        if not insert:
            return bytes(connection.query(body, "Native").bytes())
        with tempfile.NamedTemporaryFile() as rows:
            rows.write(body)
            rows.flush()
            connection.query(insert.replace(" FORMAT Native", f" FROM INFILE '{rows.name}' FORMAT Native"), "Null")
            return b""
    finally:
        connection.close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            status, answer = 200, run(dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True)), body)
        except RuntimeError as error:
            status, answer = 500, str(error).encode()
        self.send_response_only(status)
        self.end_headers()
        self.wfile.write(answer)


ThreadingHTTPServer.request_queue_size = 128
server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
