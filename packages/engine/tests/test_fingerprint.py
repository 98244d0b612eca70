"""A new field enters the fingerprint by itself, and leaves stored ones as they were while it is at its default."""

from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from skilllens_engine._history import fingerprint as _fingerprint
from skilllens_engine._history.fingerprint import fingerprint
from skilllens_records import (
    File,
    ProductSettings,
    RunnerSettings,
    ScriptRules,
    SkillSnapshot,
    Trial,
    TrialId,
)
from skilllens_schema import Lookup, MockTool

SKILL = SkillSnapshot(
    name="s", tool_name="s", description="d", body="b", files=(File(path="SKILL.md"),), digest="sha256:1"
)
TRIAL = Trial(
    id=TrialId("s", "c", "r"),
    runner=RunnerSettings(name="r", model="m", product=ProductSettings(args=("-x",))),
    prompts=("p",),
    skill=SKILL,
    rivals=(SKILL,),
    tools=(MockTool("t", input_schema={"type": "object"}, lookups=(Lookup("v", {"b": 1, "a": 2}),)),),
    workspace=(File(path="f", digest="2"),),
    scripts=ScriptRules(interpreters={"py": ("python",)}),
)
IN_THE_FIRST_STORES = "41ff6f1226c7bf228c9b0b2fda296d6e"


def test_stored_fingerprints_still_match():
    assert fingerprint(TRIAL).hex() == IN_THE_FIRST_STORES


def test_a_new_field_counts_once_it_is_off_its_default_unless_it_opts_out(monkeypatch):
    class Tuning(Struct, frozen=True):
        effort: str = "low"

    class Later(RunnerSettings, frozen=True, kw_only=True):
        tuning: Tuning = Tuning()
        label: str = ""
        not_in_fingerprint: ClassVar = ("label",)

    first = _fingerprint._FIRST_FIELDS
    monkeypatch.setitem(first, Later, first[RunnerSettings])

    def with_runner(**fields):
        runner = Later(name="r", model="m", product=TRIAL.runner.product, **fields)
        return fingerprint(replace(TRIAL, runner=runner)).hex()

    assert with_runner() == with_runner(label="mine") == IN_THE_FIRST_STORES
    assert len({with_runner(tuning=Tuning(effort)) for effort in ("low", "medium", "high")}) == 3
