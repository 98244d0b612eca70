"""An OTLP/HTTP receiver on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def attributes(item):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in item.attributes}


class Receiver(ThreadingHTTPServer):
    """A context manager. With a `status` of None it never answers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"OTEL_EXPORTER_OTLP_ENDPOINT": self.url}
        self.status, self.closing = 200, threading.Event()
        self.spans, self.logs, self.resources, self.headers, self.bytes = [], [], [], [], b""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def named(self, operation):
        return [span for span in self.spans if span.name.split()[0] == operation]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if server.status is None:
            server.closing.wait()
            return
        server.bytes += body
        server.headers.append(self.headers)
        if self.path == "/v1/traces":
            for each in ExportTraceServiceRequest.FromString(body).resource_spans:
                server.resources.append(attributes(each.resource))
                server.spans += (span for scope in each.scope_spans for span in scope.spans)
        elif self.path == "/v1/logs":
            for each in ExportLogsServiceRequest.FromString(body).resource_logs:
                server.logs += (log for scope in each.scope_logs for log in scope.log_records)
        self.send_response(server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
