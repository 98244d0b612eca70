"""The base of a branch: skills, cases and settings as they were at the merge base of a revision and HEAD."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from msgspec.structs import replace

from skilllens_schema import Config, SkillEvals, Suite, UserError, find_skills, load_suite, parse_skill
from skilllens_schema._internal import FETCH_SUBMODULES, skill_files

from .base_config import config_at
from .checkout import Checkout
from .earlier import Earlier, earlier_in, refuse_missing
from .git import GitFailed, Repository

# They decide which skill a suite is for.
_TIE_FILES = ("SKILL.md", "tile.json", "plugin.json", ".vally.yaml", ".waza.yaml")


class Base:
    """Reads them as today's were read, from temporary copies under `scratch`.

    Its methods raise `GitFailed` for a skill that is in no repository, or in one that lacks the revision.
    """

    def __init__(
        self,
        revision: str,
        suite: Suite,
        config: Config,
        *,
        flagged: Collection[str],
        config_file: Path | None,
        scratch: Path,
    ) -> None:
        self._revision, self._suite, self._scratch = revision, suite, scratch
        self._config, self._flagged, self._config_file = config, flagged, config_file
        self._repositories: dict[Path, Repository] = {}
        self._checkouts: dict[Path, Checkout] = {}
        self._configs: dict[Checkout, Config | None] = {}
        self._loaded: dict[Checkout, dict[Path, SkillEvals]] = {}
        self._earlier: dict[str, Earlier | None] = {}

    def earlier(self, evals: SkillEvals) -> Earlier | None:
        """`None` for a new skill. Raises `UserError` if it was there, and cannot be had."""
        if evals.skill.name not in self._earlier:
            self._earlier[evals.skill.name] = self._read(evals)
        return self._earlier[evals.skill.name]

    def config(self, evals: SkillEvals) -> Config | None:
        """The settings that this command would have had, or `None` if they cannot be read."""
        checkout = self._checkout_of(evals)
        if checkout not in self._configs:
            self._configs[checkout] = config_at(checkout, self._config, self._flagged, self._config_file)
        return self._configs[checkout]

    def has_edited(self, evals: SkillEvals, file: Path) -> bool:
        """Whether a tracked file of the skill's repository was edited since."""
        checkout = self._checkout_of(evals)
        return checkout.has_changed(file) or checkout.has_changed(Path(os.path.realpath(file)))

    def deleted_skills(self) -> list[str]:
        """The names of the skills that were where today's were looked for, and are gone."""
        kept = {evals.skill.own_name for evals in self._suite.skills}
        deleted = set()
        for path in self._suite.paths:
            # A shell writes `skills/*` out as the skills that are left.
            folder = Path(os.path.abspath(path / ".." if (path / "SKILL.md").exists() else path))
            with suppress(GitFailed):
                checkout = self._open(folder)
                for file in self._skill_files_then(checkout, folder):
                    if not checkout.origin(file).exists():
                        deleted.add(_name_in(file))
        return sorted(deleted - kept)

    def dropped_skills(self) -> list[str]:
        """Those that are still there, and that today's `paths` or `exclude` leave out as the base's did not."""
        with suppress(GitFailed, UserError):
            now = self._config
            then = self._config_file and config_at(
                self._open(self._config_file.parent), now, self._flagged, self._config_file
            )
            if then and (then.paths, then.exclude) != (now.paths, now.exclude):
                is_by_config = self._suite.paths == tuple(map(Path, now.places(())))
                places = [
                    each
                    for each in (then.places(()) if is_by_config else self._suite.paths)
                    if os.path.exists(each)
                ]
                kept = {evals.skill.own_name for evals in self._suite.skills}
                before = load_suite(places, config=then, keep_going=True).skills
                return sorted({each.skill.own_name for each in before if each.cases} - kept)
        return []

    def gone(self) -> list[SkillEvals]:
        """The deleted skills, as far as they can be read, in the repositories met so far."""
        names = set(self.deleted_skills())
        found = [each for loaded in self._loaded.values() for each in loaded.values()]
        return [each for each in found if each.skill.own_name in names]

    def refuse_unfetched_changes(self) -> None:
        """Raises `UserError` for a submodule that changed and is empty, since nobody can see the skills in it."""
        for path in self._suite.paths:
            with suppress(GitFailed):
                checkout = self._open(path)
                checkout.restore(
                    each for each in checkout.submodules() if each.is_relative_to(path.resolve())
                )
                for folder in checkout.unfetched_changes():
                    if folder.is_relative_to(path.resolve()):
                        raise UserError(
                            f"--changed: the submodule {os.path.relpath(folder)} changed, but is empty, so a "
                            f"skill in it would go untested; {FETCH_SUBMODULES}, or name only the skills' folder"
                        )

    def _skill_files_then(self, checkout: Checkout, folder: Path) -> list[Path]:
        """Those that were deleted, among some that were not."""
        checkout.restore(each for each in checkout.submodules() if each.is_relative_to(folder.resolve()))
        checkout.restore_changes()
        placed = checkout.place(folder)
        return [file for file in skill_files(placed) if file.is_file()] if placed.is_dir() else []

    def _read(self, evals: SkillEvals) -> Earlier | None:
        checkout = self._checkout_of(evals)
        if checkout not in self._loaded:
            self._loaded[checkout] = self._load_together(checkout, evals)
        if (file := self._skill_file_then(checkout, evals)) is None:
            refuse_missing(checkout, evals.skill.folder.resolve())
            return None
        skill = find_skills([file])[0]
        earlier = earlier_in(checkout, skill, evals)
        loaded = self._loaded[checkout].get(file.parent.resolve()) or self._load(checkout, file, evals)
        if loaded is None or any(case.problem for case in loaded.cases):
            # The earlier cases may name files that none of today's do.
            checkout.restore([checkout.today])
            loaded = self._load(checkout, file, evals)
        if loaded is None:
            return earlier
        return replace(earlier, cases=loaded.cases, withheld=(*earlier.withheld, *loaded.sources))

    def _load_together(self, checkout: Checkout, first: SkillEvals) -> dict[Path, SkillEvals]:
        """By real folder. Each load searches the whole copy, so one for each skill would grow with their square."""
        for evals in (*self._suite.skills, *self._suite.bystanders, *self._suite.excluded):
            with suppress(GitFailed):
                if self._checkout_of(evals) is checkout:
                    self._restore_inputs(checkout, evals)
        checkout.restore_changes()
        checkout.restore(checkout.named(*_TIE_FILES))
        places = [checkout.place(path) for path in self._suite.paths]
        places = [place for place in places if place.is_relative_to(checkout.root) and place.exists()]
        if self._suite.evals or not places:
            return {}
        try:
            suite = load_suite(places, config=self.config(first) or self._config, keep_going=True)
        except UserError:
            return {}
        return {each.skill.folder.resolve(): each for each in suite.skills}

    def _restore_inputs(self, checkout: Checkout, evals: SkillEvals) -> None:
        """What today's cases were read from, with its neighbours. The rest of a repository may be vast."""
        home = evals.skill.bundle or evals.skill.folder
        files = {*(path.resolve() for path in evals.sources), *_copied_files(evals)}
        folders = {path.parent.resolve() for path in (*evals.sources, *files)}
        if not any(path.resolve().parent == checkout.today for path in evals.sources):
            folders.discard(checkout.today)
        checkout.restore([home, home.resolve(), *folders, *files])
        for file in filter(Path.is_file, files):
            checkout.lend_if_ignored(file, checkout.place(file))

    def _skill_file_then(self, checkout: Checkout, evals: SkillEvals) -> Path | None:
        """A skill that has moved is known by its name, however much was rewritten."""
        skill = evals.skill
        for folder in (skill.folder, skill.folder.resolve()):
            if (file := checkout.place(folder / "SKILL.md")).is_file():
                return file
        if skill.bundle and not (skill.folder / "SKILL.md").exists():
            bundle = checkout.place(skill.bundle)
            return bundle if bundle.is_dir() and any(skill_files(bundle)) else None
        for gone in checkout.deleted("SKILL.md"):
            if _name_in(checkout.place(gone)) == skill.own_name:
                checkout.restore([gone.parent])
                return checkout.place(gone)
        return None

    def _load(self, checkout: Checkout, file: Path, evals: SkillEvals) -> SkillEvals | None:
        named = self._suite.evals and checkout.place(self._suite.evals)
        if named and not named.exists():
            return SkillEvals(evals.skill)
        try:
            return load_suite([file], evals=named, config=self.config(evals) or self._config).skills[0]
        except UserError:
            return None

    def _checkout_of(self, evals: SkillEvals) -> Checkout:
        home = Path(os.path.abspath(evals.skill.bundle or evals.skill.folder))
        # A link that was pointed elsewhere changed in its own repository, wherever it leads.
        for link in filter(Path.is_symlink, (*reversed(home.parents), home)):
            with suppress(GitFailed):
                if (checkout := self._open(link.parent)).has_changed(link):
                    return checkout
        return self._open(home)

    def _open(self, path: Path) -> Checkout:
        repository = self._repository_of(path.resolve())
        if repository.root not in self._checkouts:
            commit = repository.merge_base(self._revision)
            self._checkouts[repository.root] = Checkout(repository, commit, Path(mkdtemp(dir=self._scratch)))
        return self._checkouts[repository.root]

    def _repository_of(self, path: Path) -> Repository:
        """The one in which the revision is meant: for a submodule, the outer one, unless we stand inside it."""
        nearest = next((each for each in (path, *path.parents) if os.path.exists(each / ".git")), path)
        if nearest not in self._repositories:
            repository = Repository(nearest if nearest.is_dir() else nearest.parent)
            while not Path.cwd().is_relative_to(repository.root) and (outer := repository.superproject):
                repository = outer
            self._repositories[nearest] = repository
        return self._repositories[nearest]


def _copied_files(evals: SkillEvals) -> Iterator[Path]:
    seeds = (seed for case in evals.cases for seed in case.workspace or ())
    graders = (file for case in evals.cases for script in case.scripts for file in script.files)
    built = (file for case in evals.cases if case.environment for file in case.environment.context)
    yield from map(Path, {file.source for file in (*seeds, *graders, *built) if file.source})


def _name_in(file: Path) -> str:
    skill = parse_skill(file.read_bytes().decode(errors="replace"), file).value
    return skill.name if skill else file.parent.name
