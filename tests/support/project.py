"""A user's project in a temporary folder, and the real command run inside it."""

import json
import os
import resource
import socket
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import yaml

from .forking import can_fork, run_forked
from .needs import require_sandbox

SKILL_LENS = Path(sys.executable).with_name("skill-lens")

_BASE_URL_VARIABLES = (
    "OPENAI_BASE_URL",
    "OPENAI_API_BASE",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_API_URL",
    "GOOGLE_GEMINI_BASE_URL",
    "OLLAMA_BASE_URL",
)


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str
    json: dict | None = None

    @property
    def outcomes(self):
        """The JSON report's outcomes by case name."""
        outcomes = {outcome["case_name"]: outcome for outcome in self.json["outcomes"]}
        assert len(outcomes) == len(self.json["outcomes"]), "a case has several outcomes: read .json"
        return outcomes


class Project:
    """A context manager. Leaving it kills what `start` left running."""

    def __init__(self, folder, executable=SKILL_LENS):
        self.executable = executable
        self.limits = {}
        self.root, self.home, self.tmp = (folder / name for name in ("project", "home", "tmp"))
        for path in (self.root, self.home, self.tmp):
            path.mkdir(parents=True)
        self._report = folder / "report.json"
        self._cleanup = ExitStack()

    def __enter__(self):
        # Bound but not listening: connections are refused, and nobody else can take the port.
        held = self._cleanup.enter_context(socket.socket())
        held.bind(("127.0.0.1", 0))
        self.dead_url = f"http://127.0.0.1:{held.getsockname()[1]}"
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def write(self, relpath, content):
        path = self.root / relpath
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
        return path

    def skill(
        self,
        name="greeter",
        cases=None,
        body="Greet the user by name.",
        description="Greets people.",
        version=None,
        files=None,
    ):
        """Write skills/NAME. `cases` is a list of cases or a whole eval file; None writes no evals."""
        folder = Path("skills", name)
        front = {"name": name, "description": description} | ({} if version is None else {"version": version})
        self.write(folder / "SKILL.md", f"---\n{_yaml(front)}---\n{textwrap.dedent(body)}\n".encode())
        if cases is not None:
            suite = cases if isinstance(cases, str | bytes) else _yaml({"cases": cases}).encode()
            self.write(folder / "evals" / f"{name}.eval.yaml", suite)
        for relpath, content in (files or {}).items():
            self.write(folder / relpath, content)
        return self.root / folder

    def config(self, **keys):
        return self.write("skill-lens.toml", "\n".join(_toml_pairs(keys)) + "\n")

    def environment(self, overrides=None):
        """All that the command inherits. An override of None removes the variable."""
        variables = {
            "PATH": os.pathsep.join([str(self.executable.parent), os.environ.get("PATH", os.defpath)]),
            "HOME": self.home,
            "TMPDIR": self.tmp,
            "LANG": "C.UTF-8",
            "SKILL_LENS_TRUST": "1",
            "OPENAI_API_KEY": "dummy-openai-key",
            "ANTHROPIC_API_KEY": "dummy-anthropic-key",
            **dict.fromkeys(_BASE_URL_VARIABLES, self.dead_url),
            **(overrides or {}),
        }
        return {name: str(value) for name, value in variables.items() if value is not None}

    def start(self, *args, env=None, **options):
        """Start the command with text pipes. `options` go to `Popen`."""
        defaults = {
            "cwd": self.root,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "encoding": "utf-8",
            "preexec_fn": self._apply_limits if self.limits else None,
        }
        command = [self.executable, *map(str, args)]
        process = subprocess.Popen(command, env=self.environment(env), **defaults | options)
        self._cleanup.enter_context(process)
        self._cleanup.callback(process.kill)
        return process

    def run(self, *args, env=None, stdin=None, timeout=120):
        command, variables = [str(each) for each in (self.executable, *args)], self.environment(env)
        stdin = stdin.encode() if isinstance(stdin, str) else stdin
        if self.executable == SKILL_LENS and can_fork(command, variables):
            options = {"cwd": self.root, "stdin": stdin, "timeout": timeout, "limits": self.limits}
            code, *output = run_forked(command, env=variables, **options)
        else:
            # Read as bytes, since text mode would hide a carriage return that reached the output.
            process = self.start(*args, env=env, stdin=subprocess.PIPE, encoding=None)
            output, code = process.communicate(stdin, timeout), process.returncode
        stdout, stderr = (stream.decode() for stream in output)
        assert "Traceback (most recent" not in stdout + stderr, stdout + stderr
        if "needs a sandbox, and none works here" in stderr:
            require_sandbox()
        return Result(code, stdout, stderr)

    def _apply_limits(self):
        for kind, limit in self.limits.items():
            resource.setrlimit(kind, (limit, limit))

    def report(self, *args, **options):
        """`run` with a JSON report, which must get written."""
        self._report.unlink(missing_ok=True)
        result = self.run("run", *args, "--json-output", self._report, **options)
        assert self._report.exists(), f"no report, exit {result.code}:\n{result.stdout}{result.stderr}"
        result.json = json.loads(self._report.read_bytes())
        return result


def _yaml(value):
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=True)


def _toml_pairs(table):
    return [f"{_toml(key)} = {_toml(value)}" for key, value in table.items()]


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(_toml_pairs(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)
