# /// script
# dependencies = ["py-rattler==0.30.0"]
# ///
"""Install programs from conda-forge, on a machine that may have no conda.

usage: uv run --script conda_forge.py PREFIX SPEC...
"""

import asyncio
import os
import sys

import rattler


async def install(prefix, *specs):
    found = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(found, prefix, show_progress=False)


asyncio.run(install(*sys.argv[1:]))
# The work is done, and rattler can crash while the interpreter shuts down.
os._exit(0)
