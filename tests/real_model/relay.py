"""A relay that keeps what the model really said, so that a test need not take the command's word for it."""

import http.client
import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


@dataclass
class Exchange:
    path: str
    request: dict
    reply: dict


@contextmanager
def relay(upstream):
    """A base URL that leads to `upstream`, and the list of the exchanges that succeeded."""
    exchanges = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers["content-length"]))
            connection = http.client.HTTPConnection(urlsplit(upstream).netloc)
            connection.request("POST", self.path, request, {"content-type": "application/json"})
            response = connection.getresponse()
            reply = response.read()
            connection.close()
            if response.status == 200:
                exchanges.append(Exchange(self.path, json.loads(request), json.loads(reply)))
            self.send_response(response.status)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", exchanges
        finally:
            server.shutdown()
