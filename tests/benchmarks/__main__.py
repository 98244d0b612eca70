"""Exit 0: every target was met. 1: one was missed. 2: something could not be measured."""

import argparse
import compileall
import subprocess
import sys
from pathlib import Path

from support.project import SKILL_LENS
from support.reference import reference_executable

from . import BENCHMARKS, SOLO, solo, table
from .harness import WorkNotDone, compare


def main():
    known = [*BENCHMARKS, *SOLO]
    parser = argparse.ArgumentParser(prog="just bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(known)}; default: all")
    names = parser.parse_args().names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no benchmark named {', '.join(unknown)}; choose from {', '.join(known)}")

    # An install compiles its bytecode, as the reference's did, and a checkout may have none.
    for folder in ("apps", "packages"):
        compileall.compile_dir(Path(__file__).parents[2] / folder, quiet=1)
    rows, figures, unmeasured = [], [], False
    for name in names:
        print(f"Measuring {name}...", file=sys.stderr)
        try:
            if name in SOLO:
                figures += solo.measure(SOLO[name])
            else:
                rows += compare(BENCHMARKS[name], SKILL_LENS, reference_executable())
        except (WorkNotDone, OSError, subprocess.CalledProcessError) as error:
            print(f"{name} was not measured: {error}", file=sys.stderr)
            unmeasured = True
    tables = [rows and table.markdown(rows), figures and table.figures(figures)]
    print(*filter(None, tables), table.hardware(), sep="\n\n")
    return 2 if unmeasured else int(any(each.missed for each in (*rows, *figures)))


sys.exit(main())
