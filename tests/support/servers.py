"""Loopback servers that misbehave below the level of a model's reply."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler


@contextmanager
def serving(handler, tls=None):
    """Yields the server, whose `seen` a handler may append to."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads, server.seen, server.port = True, [], server.server_address[1]
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Endless(BaseHTTPRequestHandler):
    """Answers without end: with a 500 if the request says "error page", and else with a 200."""

    def do_POST(self):
        status = 500 if b"error page" in self.rfile.read(int(self.headers["content-length"])) else 200
        self.server.seen.append(status)
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        with suppress(OSError):
            while True:
                self.wfile.write(b" " * 65_536)

    def log_message(self, *_):
        pass


class Socks5(socketserver.StreamRequestHandler):
    """A proxy with no login, to ports of 127.0.0.1 alone."""

    def handle(self):
        _, methods = self.rfile.read(2)
        self.rfile.read(methods)
        self.wfile.write(b"\x05\x00")
        port = int.from_bytes(self.rfile.read(10)[-2:])
        self.server.seen.append(port)
        with socket.create_connection(("127.0.0.1", port)) as target:
            self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
            threading.Thread(target=_pump, args=[target, self.request], daemon=True).start()
            _pump(self.request, target)


def _pump(source, sink):
    with suppress(OSError):
        while data := source.recv(65_536):
            sink.sendall(data)
