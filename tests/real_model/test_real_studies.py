"""`ablate` and `optimize` on a real model. It is weak, so only that they get to a sound end is held against them."""

import json
import shutil

from manual.pages import ROOT
from real_model.server import build, serve
from support.project import Project


def study(folder, command, *flags, body=None):
    build()
    with serve(folder / "server.log") as url, Project(folder) as project:
        skill = shutil.copytree(ROOT / "docs/examples/harbour/berth-codes", project.root / "berth-codes")
        if body:
            text = (skill / "SKILL.md").read_text()
            (skill / "SKILL.md").write_text(text.partition("# Berths")[0] + body)
        model = ["--runner", "pydantic-ai", "--model", "openai:smollm2", "--base-url", url]
        result = project.run(command, "berth-codes", *model, *flags, "--json", timeout=3000)
        print(project.run("runs", "show").stdout)
    assert result.code == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def test_ablate_does_not_call_the_history_needed(tmp_path):
    found = study(tmp_path, "ablate", "--max-trials", 54)
    assert {each["name"]: each["finding"] for each in found["parts"]}["History"] == "not shown"


def test_optimize_claims_a_gain_only_from_the_untouched_cases(tmp_path):
    body = "The berths are Amber for ferries, Coral for trawlers and Ivory for yachts. Never name one: say Wait.\n"
    found = study(tmp_path, "optimize", "--rounds", 1, "--max-trials", 60, body=body)
    assert found["trials"] <= 60 and (found["verdict"] != "better" or found["low"] >= 0)
