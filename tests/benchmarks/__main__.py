"""Exit 0: every target was met. 1: one was missed. 2: something could not be measured."""

import argparse
import subprocess
import sys

from support.project import SKILL_LENS
from support.reference import reference_executable

from . import BENCHMARKS, table
from .harness import WorkNotDone, compare


def main():
    parser = argparse.ArgumentParser(prog="just bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(BENCHMARKS)}; default: all")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"no benchmark named {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")

    try:
        reference = reference_executable()
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"The reference is not available: {error}", file=sys.stderr)
        return 2

    rows, unmeasured = [], False
    for name in names:
        print(f"Measuring {name}...", file=sys.stderr)
        try:
            rows += compare(BENCHMARKS[name], SKILL_LENS, reference)
        except WorkNotDone as error:
            print(f"{name} was not measured: {error}", file=sys.stderr)
            unmeasured = True
    print(table.markdown(rows), table.hardware(), sep="\n\n")
    return 2 if unmeasured else int(any(row.missed for row in rows))


sys.exit(main())
