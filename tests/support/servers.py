"""Loopback servers for what lies below the level of a model's reply."""

import base64
import hashlib
import select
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


class Api(BaseHTTPRequestHandler):
    """Keeps each request's headers. The path says how to answer."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.seen.append({name.lower(): value for name, value in self.headers.items()})
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if self.path == "/upgrade":
            self.wfile.write(b"HTTP/1.1 101 Switching\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
            self.wfile.write(self.rfile.readline().upper())
        elif self.path == "/stream":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n6\r\nfirst\n\r\n")
            if self.server.go_on.wait(60):
                self.wfile.write(b"7\r\nsecond\n\r\n0\r\n\r\n")
        else:
            answers = {
                "echo": self.headers.get("authorization", ""),
                "digest": hashlib.sha256(body).hexdigest(),
            }
            text = answers.get(self.path.rpartition("/")[2], "ok")
            self.wfile.write(f"HTTP/1.1 200 OK\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode())
            self.close_connection |= self.path == "/hang-up"

    do_POST = do_GET

    def log_message(self, *_):
        pass


class CorporateProxy(socketserver.StreamRequestHandler):
    """Inspects TLS with `server.tls`, and sends everything to the loopback port `server.target`."""

    rbufsize = 0

    def handle(self):
        head = b"".join(iter(self.rfile.readline, b"\r\n")) + b"\r\n"
        method, where, _ = head.decode().split(maxsplit=2)
        login = head.lower().partition(b"proxy-authorization: basic ")[0]
        encoded = head[len(login) + len(b"proxy-authorization: basic ") :].partition(b"\r")[0]
        self.server.seen.append((where, base64.b64decode(encoded).decode()))
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target)) as target:
            if method != "CONNECT":
                target.sendall(head)
                return _join(self.request, target)
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with self.server.tls.wrap_socket(self.request.dup(), server_side=True) as client:
                _join(client, target)
        return None


def _join(one, other):
    """In one thread, since a TLS socket cannot be shared."""
    while True:
        for source in select.select([one, other], [], [])[0]:
            if not (data := source.recv(65_536)):
                return
            (other if source is one else one).sendall(data)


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
