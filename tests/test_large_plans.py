"""Plans that do not fit in memory as they stand."""

import hashlib

import pytest

from support.model import Call, Say

# More than a plan keeps in memory.
LARGE = 33_000_000


@pytest.mark.slow
def test_large_files_reach_each_trial_as_they_were_when_the_run_began(project, model, git):
    big = project.write("big.bin", b"x" * LARGE)
    wanted = hashlib.sha256(big.read_bytes()).hexdigest()
    case = {
        "task": "Hello",
        "workspace": {"copy": ["../../../big.bin"]},
        "script": f"sha256sum big.bin | grep {wanted}",
    }
    files = {"scripts/size.sh": 'wc -c < "$(dirname "$0")/../asset.bin"', "asset.bin": b"y" * (LARGE + 1)}
    skill = project.skill(cases=[case | {"name": name} for name in "ab"], files=files)

    def edit_meanwhile(request):
        big.write_bytes(b"edited")
        (skill / "asset.bin").write_bytes(b"edited")
        return Say("Done") if request.tool_results else Call("run_script", {"path": "scripts/size.sh"})

    model.script = edit_meanwhile
    result = project.report(*model.flags, "--allow-scripts")

    assert [outcome["status"] for outcome in result.json["outcomes"]] == ["passed"] * 2
    assert [str(LARGE + 1) in request.tool_results[0] for request in model.requests[1::2]] == [True] * 2
    assert project.run("runs", "export", "--output", "kept").code == 0


def test_a_plan_of_a_million_trials_is_refused(project):
    project.skill(cases=[{"name": f"c{n}", "task": "Hello"} for n in range(1_000)])
    result = project.run("run", "--repeat", 1_000)
    assert (result.code, "1,000,000 trials, past the limit of 250,000" in result.stderr) == (2, True)
