"""Report files: checked before the run, written after it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

from cyclopts import Parameter

from skilllens_records import Report
from skilllens_reporting import (
    render_console,
    render_html,
    render_json,
    render_junit,
    render_markdown,
    render_scorecard,
)
from skilllens_schema import UserError
from skilllens_store import Store

from . import _report_file
from ._flags import REPORTS
from ._page import render_page
from ._rerun import rerun_commands
from ._terminal import show, wants_color


@Parameter(name="*", group=REPORTS)
@dataclass(kw_only=True)
class Outputs:
    json_output: Path | None = None
    """Write the report as JSON."""
    junit_output: Path | None = None
    """Write the report as JUnit XML."""
    markdown_output: Path | None = None
    """Write the report as Markdown."""
    html_output: Path | None = None
    """Write the report, with every transcript, as one HTML page."""
    scorecard_output: Path | None = None
    """Write a scorecard of criteria, and the table of graded tasks, as Markdown."""
    markdown_max_chars: int | None = None
    """Keep the Markdown within this many characters."""

    def check(self) -> None:
        """Refuse now what could not be written once the trials are paid for."""
        if self.markdown_max_chars is not None and not self.markdown_output:
            raise UserError("--markdown-max-chars needs --markdown-output")
        if self.markdown_max_chars is not None and self.markdown_max_chars < 1:
            raise UserError("--markdown-max-chars must be at least 1")
        taken: dict[str, str] = {}
        for flag, path in self.paths().items():
            with _naming(flag, path):
                _report_file.probe(path)
            if (
                other := taken.setdefault(os.path.realpath(path), flag)
            ) != flag and not path.is_char_device():
                raise UserError(f"{other} and {flag} both name {path}; give each report its own file")

    def show(
        self, report: Report, store: Store, *, full_output: bool, quiet: bool = False, as_json: bool = False
    ) -> None:
        if as_json:
            return show(render_json(report))
        rerun = rerun_commands(store, report)
        return show(
            render_console(report, full_output=full_output, color=wants_color(), quiet=quiet, rerun=rerun)
        )

    def write(self, report: Report, store: Store | None, *, full_output: bool) -> None:
        """Write each file. One that fails does not cost the others."""
        renderers: dict[str, Callable[[Report], str]] = {
            "--json-output": render_json,
            "--html-output": partial(render_page, store) if store else render_html,
            "--scorecard-output": render_scorecard,
            "--junit-output": partial(render_junit, full_output=full_output),
            "--markdown-output": partial(
                render_markdown,
                full_output=full_output,
                max_chars=self.markdown_max_chars,
                rerun=rerun_commands(store, report) if store else None,
            ),
        }
        failures = []
        for flag, path in self.paths().items():
            try:
                with _naming(flag, path):
                    _report_file.write(path, renderers[flag](report).encode())
            except UserError as failure:
                failures.append(str(failure))
        if failures:
            raise UserError("\n".join(failures))

    def paths(self) -> dict[str, Path]:
        """The files that were asked for, by flag."""
        values = {f"--{field.name.replace('_', '-')}": getattr(self, field.name) for field in fields(self)}
        return {flag: value for flag, value in values.items() if isinstance(value, Path)}


def write_page(path: Path, page: str) -> None:
    with _naming("--output", path):
        _report_file.write(path, page.encode())


@contextmanager
def _naming(flag: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"{flag} {path} cannot be written: {error.strerror}; choose another path") from error
