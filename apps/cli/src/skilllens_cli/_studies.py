"""What `ablate` and `optimize` share as commands."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from msgspec.structs import asdict

from skilllens._internal import apply_improvement
from skilllens_engine import Improvement, Plan, Run
from skilllens_engine._internal import concluded_study, study_key
from skilllens_schema import Config, Skill, Suite, UserError, find_skills, load_config, load_suite
from skilllens_schema._internal import keys_of, one_skill, repository_root

from ._dry_run import rehearse
from ._exit import Exit
from ._flags import REPORTS, SettingFlags, Switch, with_settings
from ._outputs import Outputs
from ._running import execute, exit_code, offer_resume, withholding
from ._stores import AsJson, StoreFlags, origin_of
from ._tables import show_json
from ._terminal import tell
from ._trust import with_trust
from ._unread import refuse_unread

SkillPath = Annotated[Path, Parameter(name="SKILL", help="A skill's folder, SKILL.md or name.")]

_GROUPS = ("Agent and judge", "Limits", "Sandbox")


@with_settings(
    "profile",
    *(key.name for key in keys_of(Config).values() if key.setting.flag and key.setting.flag.group in _GROUPS),
)
class AgentAndJudge(SettingFlags):
    pass


@Parameter(name="*")
@dataclass(kw_only=True)
class StudyFlags:
    seed: Annotated[int, Parameter(metavar="N")] = 0
    """Another seed draws other subsets, or another split of the cases."""
    apply: Switch = False
    """Write the new version over the skill's files, if the last comparison speaks for it."""
    dry_run: Switch = False
    """Check everything, show the trials and their likely cost, and send no request."""
    html_output: Annotated[Path | None, Parameter(group=REPORTS)] = None
    """Write the result as one HTML page."""
    json: AsJson = False


class StudyCommand:
    def __init__(
        self,
        kind: str,
        path: Path,
        study: StudyFlags | None,
        flags: AgentAndJudge | None,
        storing: StoreFlags | None,
    ) -> None:
        self._kind, self._storing = kind, storing or StoreFlags()
        self.study, self.flags = study or StudyFlags(), flags or AgentAndJudge()
        self._outputs = Outputs(html_output=self.study.html_output)
        self._outputs.check()
        if self.study.dry_run:
            refuse_unread("with --dry-run", apply=self.study.apply, html_output=self.study.html_output)
        self.config = with_trust(load_config(self.flags.config, self.flags.given()), self.flags.trust)
        found = find_skills([one_skill(path)])
        if len(found) != 1:
            raise UserError(
                f"{kind} takes one skill; found: {', '.join(each.name for each in found) or 'none'}"
            )
        self._folder = found[0].folder
        self._paths = [one_skill(self._folder)]

    def load(self, *, among_rivals: bool = False) -> tuple[Suite, Skill]:
        """Its rivals are the skills under `paths`, or else those of its repository."""
        if among_rivals:
            self._paths += map(Path, self.config.paths or [repository_root(self._folder)])
        suite = withholding(load_suite(self._paths, config=self.config), self._outputs.paths().values())
        own = find_skills([one_skill(self._folder)])[0]
        alike = [each.skill for each in suite.skills if each.skill.own_name == own.name]
        if not (skill := next((each for each in alike if each.folder.samefile(own.folder)), None)):
            raise UserError(f"{own.folder} is a copy, or has no cases; name {alike[0].folder}")
        return suite, skill

    def carry_out(self, skill: Skill, plan: Plan, workflow: Callable[[Run], Awaitable[Improvement]]) -> int:
        flags, as_json = self.flags, self.study.json
        origin = origin_of(
            self._kind,
            paths=[*map(str, self._paths)],
            config=flags.config and str(flags.config),
            flags=flags.given(),
            study=study_key(plan),
        )
        with self._storing.opened(origin, flags.config, rehearsal=self.study.dry_run) as keeping:
            if self.study.dry_run:
                return rehearse(plan, keeping, as_json=as_json)
            is_stored = self.study.apply and keeping.resume
            concluded = concluded_study(plan, skill.name, keeping.store) if is_stored else None
            improvement, report = concluded or execute(plan, keeping, workflow, quiet=as_json)
            found = report.study
            assert found
            if as_json:
                is_priced = not report.summary.unpriced_trials
                show_json(
                    asdict(found)
                    | {"run_id": report.run_id, "cost_usd": report.spend_usd if is_priced else None}
                )
            else:
                self._outputs.show(report, keeping.store, full_output=False)
            self._outputs.write(report, keeping.store, full_output=False)
        offer_resume(report, self._storing)
        if not self.study.apply:
            tell(
                "No file was changed."
                + " To write it, add --resume --apply." * (found.is_sound and not self._storing.no_store)
            )
        else:
            written = apply_improvement(self._folder, improvement)
            said = (f"{'Changed' if path.exists() else 'Deleted'} {path}" for path in written)
            for line in said if written else ["Nothing was applied."]:
                tell(line)
        if any(each.setup_error for each in report.outcomes):
            return Exit.USAGE
        return exit_code(report, Exit.FAILED if found.verdict == "incomplete" else Exit.OK)
