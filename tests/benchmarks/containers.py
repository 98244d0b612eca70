"""What a container adds to a trial, once its image is built."""

import time

from support.containers import IMAGE, with_image
from support.model import Call, Say

from .harness import expect
from .solo import Figure

TRIALS = 20


def benchmark(project, model):
    project.skill(
        cases=[
            {
                "name": "c",
                "task": "Do it.",
                "shell": True,
                "assertions": [{"kind": "contains", "value": "Done"}],
            }
        ]
    )
    model.script = lambda request: Say("Done.") if request.turn else Call("bash", {"command": "echo hello"})

    def seconds(*flags):
        started = time.perf_counter()
        words = ("run", *model.flags, "--allow-scripts", "--repeat", TRIALS, "--concurrency", 1, *flags)
        expect("exit code", project.run(*words, env=with_image()).code, 0)
        return time.perf_counter() - started

    seconds("--image", IMAGE)
    added = (seconds("--image", IMAGE) - seconds()) / TRIALS
    yield Figure("What a container adds to a trial with one command", added, "s", 1)
