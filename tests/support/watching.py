"""Waiting on a running command, and comparing its reports."""

import time


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def steady(value):
    """A report without what differs between any two runs."""
    if isinstance(value, dict):
        return {key: steady(item) for key, item in value.items() if "latency" not in key and key != "run_id"}
    return [steady(item) for item in value] if isinstance(value, list) else value
