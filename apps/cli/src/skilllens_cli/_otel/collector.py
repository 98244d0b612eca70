"""The OpenTelemetry SDK, set up from the `OTEL_*` variables. No provider becomes the global one."""

import logging
import os
import re
from collections.abc import Sequence

from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import (
    InMemoryLogRecordExporter,
    LogRecordExportResult,
    SimpleLogRecordProcessor,
)
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor, SpanExportResult
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from skilllens_schema import UserError

from .. import __version__
from .spans import Scored, Tracing

_NAME = "skill-lens"
_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


class Collector:
    """The SDK's batch processors drop what a fast run gives them and report no failure, so we do the batching."""

    def __init__(self) -> None:
        self._sends_spans = _is_sent("TRACES")
        # A server that was named for traces alone takes no logs.
        has_logs_server = _otlp("LOGS", "ENDPOINT") or not _otlp("TRACES", "ENDPOINT")
        sends_logs = has_logs_server and _is_sent("LOGS")
        ours = Resource.create({"service.name": _NAME, "service.version": __version__})
        resource = ours.merge(OTELResourceDetector().detect())
        self._spans, self._logs = InMemorySpanExporter(), InMemoryLogRecordExporter()
        traces = TracerProvider(resource=resource, shutdown_on_exit=False)
        traces.add_span_processor(SimpleSpanProcessor(self._spans))
        logs = LoggerProvider(resource=resource, shutdown_on_exit=False)
        logs.add_log_record_processor(SimpleLogRecordProcessor(self._logs))
        self._tracing = Tracing(
            traces.get_tracer(_NAME, __version__),
            logs.get_logger(_NAME, __version__) if sends_logs else None,
            with_text=os.environ.get(_CAPTURE, "").lower() in ("true", "span_only", "span_and_event"),
        )
        self._span_exporter, self._log_exporter = OTLPSpanExporter(), OTLPLogExporter()
        self.complaints = _Complaints()
        logging.getLogger("opentelemetry.exporter").handlers = [self.complaints]

    def send(self, trials: Sequence[Scored]) -> bool:
        """Whether all of it arrived. It blocks for as long as the exporters retry."""
        self._spans.clear()
        self._logs.clear()
        for each in trials:
            self._tracing.trace(each)
        spans, logs = self._spans.get_finished_spans(), self._logs.get_finished_logs()
        if spans and self._sends_spans and self._span_exporter.export(spans) != SpanExportResult.SUCCESS:
            return False
        return not logs or self._log_exporter.export(logs) == LogRecordExportResult.SUCCESS


class _Complaints(logging.Handler):
    """An exporter says why it failed only to its logger."""

    first = ""

    def emit(self, record: logging.LogRecord) -> None:
        without_login = re.sub(r"//\S*@", "//", record.getMessage())
        self.first = self.first or re.sub(r",? retrying in .*", "", without_login)[:300]


def _otlp(signal: str, setting: str) -> str:
    variables = os.environ
    return variables.get(f"OTEL_EXPORTER_OTLP_{signal}_{setting}") or variables.get(
        f"OTEL_EXPORTER_OTLP_{setting}", ""
    )


def _is_sent(signal: str) -> bool:
    exporter = os.environ.get(f"OTEL_{signal}_EXPORTER") or "otlp"
    if exporter == "none":
        return False
    if exporter != "otlp":
        raise UserError(f"--otel cannot serve OTEL_{signal}_EXPORTER={exporter}; set it to otlp or none")
    if (protocol := _otlp(signal, "PROTOCOL")) not in ("", "http/protobuf"):
        raise UserError(
            f"--otel does not speak {protocol}; set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, "
            "and name the collector's HTTP port, which is usually 4318"
        )
    return True
