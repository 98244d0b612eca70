"""Run a command and write down its cost: `stopwatch.py REPORT COMMAND...`.

This is a process of its own because a child's peak RSS starts from its parent's, and the harness is large.
"""

import os
import sys
import time

report, *command = sys.argv[1:]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
wall = time.perf_counter() - started
peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(report, "w") as file:  # noqa: PTH123 - importing pathlib would raise the floor of the peak
    print(os.waitstatus_to_exitcode(status), wall, usage.ru_utime + usage.ru_stime, peak_bytes, file=file)
