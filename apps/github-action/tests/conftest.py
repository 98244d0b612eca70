"""A stand-in for GitHub's runner. It runs the shell steps of action.yml, and imitates the cache and the upload."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

FOLDER = Path(__file__).parents[1]


class Action:
    def __init__(self, project):
        self.definition = yaml.safe_load((FOLDER / "action.yml").read_text())
        self.caches = {}
        self._project = project
        self._runs = 0

    def __call__(self, inputs=None, *, env=None, install=False, while_running=None):
        """One job on a fresh machine. Without `install`, the command under test stands for the installed one."""
        self._runs += 1
        self.temp = self._project.tmp / "runner temp"
        shutil.rmtree(self.temp, ignore_errors=True)
        self.temp.mkdir()
        (self.temp / "summary").touch()
        self._env, self._while_running = env or {}, while_running
        self._job = job = SimpleNamespace(code=0, log="", artifacts={})
        self._context = {
            "github.job": "evals",
            "github.run_id": str(self._runs),
            "github.run_attempt": "1",
            "github.token": self._env.get("TOKEN", ""),
            "strategy.job-index": "0",
        }
        defaults = {
            name: self._fill(each.get("default", "")) for name, each in self.definition["inputs"].items()
        }
        inputs = defaults | (inputs or {})
        self._context |= {"toJSON(inputs)": json.dumps(inputs)}
        for step in self.definition["runs"]["steps"]:
            if self._is_due(step):
                self._take(step, install)
        job.summary = (self.temp / "summary").read_text()
        job.outputs = {name: self._fill(each["value"]) for name, each in self.definition["outputs"].items()}
        job.files = next(iter(job.artifacts.values()), {})
        job.report = json.loads(job.files.get("report.json", "null"))
        assert "Traceback" not in job.log, job.log
        return job

    def _fill(self, text):
        def first_set(match):
            return next(filter(None, map(self._context.get, match[1].split(" || "))), "")

        return re.sub(r"\$\{\{ (.*?) \}\}", first_set, text)

    def _is_due(self, step):
        terms = step["if"].split(" && ") if "if" in step else []
        comparisons = [term.split(" == ") for term in terms if term != "always()"]
        return ("always()" in terms or not self._job.code) and all(
            self._context.get(name) == value.strip("'") for name, value in comparisons
        )

    def _take(self, step, install):
        if "uses" in step:
            imitations = {
                "actions/cache/restore": self._restore,
                "actions/cache/save": self._save,
                "actions/upload-artifact": self._upload,
            }
            imitations[step["uses"].split("@")[0]](
                {key: self._fill(text) for key, text in step["with"].items()}
            )
        elif step["id"] == "install" and not install:
            (self.temp / "skill-lens/venv").symlink_to(self._project.executable.parents[1])
            self._context["steps.install.outcome"] = "success"
        else:
            self._shell(step)

    def _shell(self, step):
        script, outputs = self.temp / "step.sh", self.temp / "outputs"
        script.write_text(self._fill(step["run"]))
        outputs.write_text("")
        variables = {
            "GITHUB_ACTION_PATH": FOLDER,
            "GITHUB_OUTPUT": outputs,
            "GITHUB_STEP_SUMMARY": self.temp / "summary",
            "RUNNER_TEMP": self.temp,
            **{name: self._fill(text) for name, text in step["env"].items()},
        }
        with subprocess.Popen(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", script],
            cwd=self._project.root,
            env=self._project.environment(self._env | variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            try:
                if step["id"] == "run" and self._while_running:
                    self._while_running(process)
                self._job.log += process.communicate(timeout=600)[0]
            finally:
                process.terminate()
        self._job.code = self._job.code or process.returncode
        self._context[f"steps.{step['id']}.outcome"] = "failure" if process.returncode else "success"
        for line in outputs.read_text().splitlines():
            name, value = line.split("=", 1)
            self._context[f"steps.{step['id']}.outputs.{name}"] = value

    def _restore(self, given):
        if keys := [key for key in self.caches if key.startswith(given["restore-keys"])]:
            Path(given["path"]).mkdir()
            for name, content in self.caches[keys[-1]].items():
                Path(given["path"], name).write_bytes(content)

    def _save(self, given):
        # GitHub never replaces a cache.
        self.caches.setdefault(given["key"], _files(given["path"]))

    def _upload(self, given):
        if files := _files(given["path"]):
            self._job.artifacts[given["name"]] = files
            self._context["steps.upload.outputs.artifact-url"] = f"https://github.test/artifacts/{self._runs}"


def _files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def action(project):
    return Action(project)
