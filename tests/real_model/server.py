"""SmolLM2 under llama.cpp, built in .cache/ on first use and served on loopback."""

import os
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
HERE = Path(__file__).parent
CACHE = HERE.parents[1] / ".cache" / "real-model"
LLAMA = CACHE / "llama"
WEIGHTS = CACHE / "smollm2.gguf"
START_SECONDS = 300


def build():
    """Downloads 3.4 GB and writes 1.8 GB, once."""
    script = ["uv", "run", "--quiet", "--script"]
    if not (LLAMA / "bin/llama-server").exists():
        subprocess.run(
            [*script, HERE.parent / "products/conda_forge.py", LLAMA, "llama.cpp * cpu*"], check=True
        )
    if not WEIGHTS.exists():
        unfinished = WEIGHTS.with_suffix(".part")
        subprocess.run([*script, HERE / "to_gguf.py", MODEL, unfinished], check=True)
        unfinished.rename(WEIGHTS)


@contextmanager
def serve(log, *flags):
    """The base URL of a server that answers one request at a time."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    options = {
        "--model": WEIGHTS,
        "--host": "127.0.0.1",
        "--port": port,
        "--threads": os.cpu_count(),
        "--ctx-size": 4096,
        "--parallel": 1,
        "--n-predict": 160,
        # The model's own chat template has no tools.
        "--chat-template-file": HERE / "tools.jinja",
    }
    command = [LLAMA / "bin/llama-server", "--jinja", "--no-mmap", *flags]
    command += [str(word) for option in options.items() for word in option]
    with log.open("wb") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            _wait_until_healthy(f"http://127.0.0.1:{port}", server, log)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def _wait_until_healthy(url, server, log):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), direct.open(f"{url}/health"):
            return
        time.sleep(0.5)
    raise RuntimeError(f"llama-server did not start:\n{log.read_text()}")
