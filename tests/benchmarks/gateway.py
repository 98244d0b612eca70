"""What the key proxy and the allowlist add to a sandboxed command, and to its replies."""

import statistics
import sys
import threading
import time
from pathlib import Path

import trio

from skilllens_sandbox import Endpoint, Key, Network, Policy, installation_of, run, spawn
from support.servers import Api, serving

from .harness import expect
from .solo import Figure

ROUNDS = 50
READ_STREAM = "import sys, urllib.request as u\nfor line in u.urlopen(sys.argv[1]): print(line.decode(), end='', flush=True)"


def benchmark(project, model):
    network = Network(
        hosts=["localhost:8000"], endpoints=[Endpoint("https://api.example.com", [Key("k" * 40)])]
    )
    without, behind = (trio.run(milliseconds_of_a_command, each) for each in (False, network))
    yield Figure("Setting up the key proxy and the allowlist, for one command", behind - without, "ms", 50)
    with serving(Api) as api:
        url = f"http://127.0.0.1:{api.port}"
        through = Network(endpoints=[Endpoint(url, [Key("k" * 40)])])
        direct, proxied = (trio.run(milliseconds_of_an_event, api, url, each) for each in (True, through))
    yield Figure("What the proxy adds to the way of a streamed event", proxied - direct, "ms", 5)


async def milliseconds_of_a_command(network):
    times = []
    for _ in range(ROUNDS):
        started = time.perf_counter()
        expect("exit code", (await run(["true"], Policy(network=network), cwd=Path("/"))).exit_code, 0)
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


async def milliseconds_of_an_event(api, url, network):
    """From the server's sending it to our reading it from the command."""
    policy, times = Policy(readable=installation_of(sys.executable), network=network), []
    for _ in range(ROUNDS):
        api.go_on = threading.Event()
        async with spawn(
            [sys.executable, "-c", READ_STREAM, f"{url}/stream"], policy, cwd=Path("/")
        ) as running:
            await running.process.stdout.receive_some()
            started = time.perf_counter()
            api.go_on.set()
            expect("event", await running.process.stdout.receive_some(), b"second\n")
            times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)
