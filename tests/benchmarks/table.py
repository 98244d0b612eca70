"""The results as Markdown."""

import os
import platform
import re
from pathlib import Path

from .harness import Metric

_HEADER = ("Work", "Metric", "Ours", "Reference", "Ratio", "Target", "Result")


def markdown(rows):
    lines = [_HEADER, ["---"] * len(_HEADER), *map(_cells, rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cells(row):
    digits = 0 if row.metric is Metric.RSS else 2
    figures = [f"{row.ours:.{digits}f}", f"{row.reference:.{digits}f}", f"{row.ratio:.3f}"]
    verdict = ["", ""] if row.target is None else [f"at most {row.target}", "MISSED" if row.missed else "met"]
    return [row.work, row.metric.value, *figures, *verdict]


def hardware():
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return (
        f"Hardware: {_processor()}, {cores} cores, {memory / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}; load average {os.getloadavg()[0]:.1f}."
    )


def _processor():
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"^model name\s*: (.+)", info.read_text(), re.MULTILINE)
    return named[1] if named else platform.machine()


def figures(measured):
    lines = [("Work", "Measured", "Target", "Result"), ["---"] * 4]
    for each in measured:
        verdict = (
            ("", "")
            if each.limit is None
            else (f"at most {each.limit:g}", "MISSED" if each.missed else "met")
        )
        lines.append(
            (
                each.what,
                f"{each.value:,.{0 if each.value >= 100 else 1 if each.value >= 10 else 2}f} {each.unit}",
                *verdict,
            )
        )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
