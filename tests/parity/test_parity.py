"""The same files and command lines through this command and skill-lens 0.25.0.

Whatever is left out of the comparison is on the migration page, and `test_differences.py` pins much of it.
"""

import json
import re
import shlex
from collections import Counter

import pytest
import yaml

from support.git import Git
from support.model import Call, Fail, Say, verdicts
from support.project import Project
from support.reference import reference_executable

LOOKUP = {
    "name": "lookup",
    "parameters": {"id": "string"},
    "returns": [{"when": {"id": "7"}, "value": "seven"}],
}


def contains(value, **more):
    return [{"kind": "contains", "value": value, **more}]


CHECKS = [
    {
        "name": "text",
        "task": "Greet",
        "tags": ["smoke"],
        "assertions": [
            *contains("ahoy"),
            {"kind": "not_contains", "value": "ahoy"},
            {"kind": "regex", "value": "^a.+y$"},
            {"kind": "equals", "value": "ahoy"},
            {"kind": "json-schema", "json_schema": {"type": "object"}},
        ],
    },
    {
        "name": "calls",
        "task": "Look up",
        "tools": [LOOKUP, {"name": "erase"}],
        "trajectory": {
            "called": ["lookup", "erase"],
            "forbidden": ["erase"],
            "order": ["lookup"],
            "max_calls": 0,
            "call_args": [
                {"tool": "lookup", "contains": {"id": "7"}},
                {"tool": "lookup", "equals": {"id": 7}},
            ],
        },
    },
    {
        "name": "files",
        "task": "Write",
        "workspace": {"files": {"in.txt": "x"}},
        "assertions": [
            {"kind": "file-produced", "file_glob": "*.md"},
            *contains("done", file="out.md"),
            {"kind": "not_contains", "value": "x", "file": "missing.md"},
        ],
    },
    {"name": "sessions", "sessions": ["Write", "Greet"], "workspace": {}, "assertions": contains("ahoy")},
    {"name": "fires", "task": "Load", "mode": "offered", "trajectory": {"skill_triggered": True}},
    {"name": "holds back", "task": "Load", "mode": "offered", "trajectory": {"skill_triggered": False}},
    {
        "name": "budget",
        "task": "Greet",
        "budget": {"max_tokens": 500, "max_cost_usd": 0.000001, "max_latency_ms": 60000},
    },
    {"name": "over budget", "task": "Look up", "tools": [LOOKUP], "budget": {"max_tokens": 50}},
    {"name": "judged", "task": "Greet", "judge": {"rubric": ["Is short", "Is polite"]}},
    {"name": "outage", "task": "Break", "assertions": contains("ahoy")},
]
GREETS = [
    {"name": "Ahoy", "task": "Greet", "tags": ["smoke"], "assertions": contains("ahoy")},
    {"name": "either", "task": "Greet", "assertions": [{"kind": "regex", "value": "ahoy|hello|Greet"}]},
    {"name": "every other time", "task": "Toss", "assertions": contains("heads")},
    {"name": "offered", "task": "Load", "mode": "offered", "trajectory": {"skill_triggered": True}},
]
SCRIPTED = {"name": "script", "task": "Run", "workspace": {}, "assertions": contains("made", file="out.txt")}
FIRST_CALLS = {
    "Look up": Call("lookup", {"id": "7"}),
    "Write": Call("write_file", {"path": "out.md", "content": "done"}),
    "Run": Call("run_script", {"path": "scripts/make.sh", "args": []}),
}


class Agent:
    """Answers by the task and the skill alone, so both commands get the same answers."""

    def __init__(self):
        self.tosses = Counter()

    def __call__(self, request):
        skilled = "Say ahoy" in request.system
        if request.response_schema:
            return verdicts(request, lambda id: id == "r1")
        if request.prompt == "Break":
            return Fail(400)
        if request.prompt == "Toss":
            self.tosses[skilled] += 1
            return Say("heads" if self.tosses[skilled] % 2 else "tails")
        call = (
            Call(next(iter(request.tools))) if request.prompt == "Load" else FIRST_CALLS.get(request.prompt)
        )
        if call and call.name in request.tools and not request.turn:
            return call
        return Say("ahoy", input_tokens=150) if skilled else Say("hello")


def lay_out(project):
    git = Git(project)
    project.skill(version="1", body="Say hello.", cases=GREETS)
    project.skill("checks", body="Say ahoy.", cases=CHECKS)
    project.skill("maker", cases=[SCRIPTED], files={"scripts/make.sh": "echo made > out.txt"})
    project.skill("bare")
    git.commit()
    project.skill(version="2", body="Say ahoy.", cases=GREETS)
    project.write("judge.toml", 'judge = "pydantic-ai"')
    project.write("chain.toml", 'judge = "langchain"\ndefault_runner = ["langchain"]')
    project.write("lenient.toml", "min_pass_rate = 0\nfail_on_error = false")
    project.write("per-skill.toml", "min_pass_rate = 0\n[per_skill_min]\ngreeter = 0.9\ngone = 0.1")
    project.write("compare.toml", 'baseline = "none"')
    project.write("typo.toml", "min_pas_rate = 1")
    project.write(
        "other/ok.yaml", "cases: [{name: c, task: t, assertions: [{kind: contains, value: handled}]}]"
    )
    nulls = dict.fromkeys(("value", "json_schema", "file", "file_glob"))
    spelt_out = [nulls | each for each in (*contains("handled"), {"kind": "file-produced", "file": "a"})]
    case = {"name": "c", "task": "t", "workspace": {}, "assertions": spelt_out}
    project.write("other/nulls.yaml", yaml.safe_dump({"cases": [case]}))
    project.write("other/unknown-key.yaml", "cases: [{name: c, task: t, asertions: []}]")
    project.write("other/todo.yaml", "cases: [{name: c, task: TODO(skill-lens)}]")
    project.write("other/no-tool.yaml", "cases: [{name: c, task: t, trajectory: {called: [x]}}]")
    schema = {"type": "object", "properties": {"b": {"type": "string"}, "a": {"enum": ["no", 1]}}}
    project.write(
        "tools.json", json.dumps({"tools": [{"name": "find", "description": "a: b", "inputSchema": schema}]})
    )
    project.write("page.json", json.dumps({"tools": [], "nextCursor": "2"}))


# The two defaults differ, and so would the costs.
MODEL = "--runner pydantic-ai --model openai:gpt-4o-mini --base-url {url}"
RUNS = [
    "skills",
    "skills --config lenient.toml",
    "skills/greeter --config per-skill.toml --tag smoke",
    "skills/greeter/SKILL.md --case EITHER",
    "skills --tag none",
    "skills --tag smoke --case either",
    "skills/bare",
    "skills/bare --evals other/ok.yaml --repeat 2 --product-sandbox off",
    "skills/bare --evals other/nulls.yaml",
    "skills/greeter --baseline none --config lenient.toml",
    "skills/greeter --baseline '' --config compare.toml",
    f"skills/checks {MODEL} --config judge.toml --concurrency 4",
    "skills/checks --config chain.toml --base-url {url}",
    f"skills/checks {MODEL} --case judged",
    f"skills/greeter {MODEL} --baseline none --repeat 2 --min-delta 0.3 --min-pass-rate 0",
    f"skills/greeter {MODEL} --runner fake --baseline previous --repeat 3 --min-delta 0.1 --config lenient.toml",
    f"skills/maker {MODEL} --baseline previous --min-delta 0 --allow-scripts",
    f"skills/maker {MODEL}",
    f"skills/greeter {MODEL} --max-spend 0.00005",
]
OTHERS = [
    "",
    "list skills",
    "list skills/bare --evals other/no-tool.yaml",
    "list skills/bare --evals other/unknown-key.yaml",
    "list skills/bare --evals other/todo.yaml",
    "list nowhere",
    "run skills/bare --evals other/no-tool.yaml",
    "run skills --config typo.toml",
    "run skills --config nowhere.toml",
    "run skills --runner fake --runner fake",
    "run skills --runner nobody",
    "run skills --model openai:gpt-4o",
    "run skills --judge-model openai:gpt-4o",
    "run skills --min-delta 0",
    "run skills --baseline main",
    "run skills --repeat 0",
    "run skills --max-spend 0",
    "run skills --markdown-max-chars 5",
    "run skills --product-sandbox never",
    f"run skills {MODEL} --model openai:home-made --max-spend 1",
    "init skills/bare",
    "init skills/greeter",
    "init skills/greeter --force",
    "init skills",
    "init skills --force",
    "mcp-import tools.json",
    "mcp-import tools.json --tool missing",
    "mcp-import page.json",
]


@pytest.fixture
def both(tmp_path, model):
    """Calls a function on each command, in the same project and against the same agent."""

    def call(function):
        for name, options in (("ours", {}), ("theirs", {"executable": reference_executable()})):
            with Project(tmp_path / name, **options) as project:
                lay_out(project)
                model.script = Agent()
                yield function(project)

    return call


def pick(record, keys):
    return {
        key: round(record[key], 9) if isinstance(record[key], float) else record[key] for key in keys.split()
    }


FIGURES = "pass_rate_candidate pass_rate_baseline pass_rate_delta tokens_delta cost_usd_delta"
TRIAL = "skill_name case_name runner arm repeat_index"


def delta_figures(delta):
    return pick(delta, f"baseline_kind {FIGURES}") | {
        "runners": [pick(runner, f"runner comparable_cases {FIGURES}") for runner in delta["runners"]],
        "low_signal": delta["low_signal"],
        "high_variance": [pick(each, "case_name arm pass_rate") for each in delta["high_variance"]],
        "cases": [
            pick(case, "case_name runner comparable low_signal high_variance")
            | {arm: case[arm] and pick(case[arm], "runs errored passed") for arm in ("candidate", "baseline")}
            for case in delta["cases"]
        ],
    }


def verdict(result):
    report = result.json
    ran = bool(report["outcomes"])
    return {
        "exit": result.code,
        "reasons": ran and len(report["gate"]["reasons"]),
        "summary": pick(
            report["summary"],
            "total passed failed errored baseline_errored not_run pass_rate pass_rate_by_skill total_tokens",
        ),
        "outcomes": [
            pick(outcome, f"{TRIAL} status")
            | {
                "checks": [
                    (s["evaluator"], c["id"], c["passed"]) for s in outcome["scores"] for c in s["checks"]
                ]
            }
            for outcome in report["outcomes"]
        ],
        "delta": report["delta"] and delta_figures(report["delta"]),
        "notes": [pick(note, "skill_name case_name kind") for note in report["baseline_notes"]],
        "not_run": [pick(trial, TRIAL) for trial in report["not_run"]],
        "scripts": report["scripts"] and report["scripts"]["sandbox"],
        "script_notes": ran and [pick(note, "skill_name script_count") for note in report["script_notes"]],
        "ceiling": report["spend_ceiling"]
        and pick(report["spend_ceiling"], "max_spend_usd spent_usd unpriced"),
        **pick(report, "skipped_skills tag_filtered_skills case_filtered_skills"),
    }


def key_paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in key_paths(item, prefix)}
    if not isinstance(value, dict):
        return set()
    return {
        path
        for key, item in value.items()
        for path in (f"{prefix}.{key}", *key_paths(item, f"{prefix}.{key}"))
    }


@pytest.mark.parametrize("line", RUNS)
def test_a_run_gives_the_same_verdict_under_the_same_keys(both, model, line):
    ours, theirs = both(lambda project: project.report(*shlex.split(line.format(url=f"{model.url}/v1"))))
    assert verdict(ours) == verdict(theirs)
    if not theirs.json["outcomes"]:
        theirs.json["script_notes"] = []  # ours cover only the skills that ran
    assert key_paths(theirs.json) - key_paths(ours.json) == set()


@pytest.mark.parametrize("line", OTHERS)
def test_a_command_line_has_the_same_effect(both, model, line):
    def effect(project):
        result = project.run(*line.format(url=f"{model.url}/v1").split())
        files = sorted(str(path.relative_to(project.root)) for path in project.root.glob("skills/**/*"))
        imported = yaml.safe_load(result.stdout) if line.startswith("mcp-import") else None
        tools = imported and [pick(tool, "name description input_schema") for tool in imported["tools"]]
        return result.code, re.findall(r"(?m)^.*\t\d+ case\(s\)\t.*$", result.stdout), files, tools

    ours, theirs = both(effect)
    assert ours == theirs
    assert model.requests == []
