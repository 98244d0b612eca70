"""A product as it is found on this machine, checked before any trial."""

import hashlib
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from skilllens_records import Product, ProductSandbox, ProductSettings, RunnerSettings
from skilllens_sandbox import installation_of, probe
from skilllens_schema import UserError

from .._protocol import NotInstalled
from .environment import CERTIFICATES, has_credential, inherited
from .preset import Preset


class Installed:
    """Raises `UserError`, with the fix, if the product could not run as configured."""

    def __init__(self, preset: Preset, settings: RunnerSettings) -> None:
        self.settings, self.product = settings, settings.product or ProductSettings()
        folders = (self.product.skills_dir,) if self.product.skills_dir else preset.skills_dirs
        self.preset = replace(preset, skills_dirs=folders, invoke=self.product.invoke or preset.invoke)
        self.isolated = self.product.sandbox != "off"
        self.sandboxed = self.isolated and probe().backend != "none"
        self.command = self._command()
        self._check_isolation()

    @cached_property
    def readable(self) -> tuple[Path, ...]:
        """The product, the files that its command names, and the programs that its shell will reach for."""
        named = _files_named((*self.command[1:], *self.product.args))
        certificates = [Path(os.environ[name]) for name in CERTIFICATES if os.environ.get(name)]
        programs = (self.command[0], sys.executable, "node", "python3", "rg", "git")
        needed = (path for program in programs for path in installation_of(program))
        return tuple(dict.fromkeys([*needed, *named, *certificates]))

    def facts(self, version: str) -> Product:
        """The product as a report shows it."""
        if not self.isolated:
            backend, detail = "none", "no isolation: your own home and environment"
        elif self.sandboxed:
            backend = probe().backend
            detail = f"a fresh home inside the {backend} sandbox, network on"
        else:
            backend, detail = "none", f"a fresh home, but no sandbox: {probe().detail}"
        sandbox = ProductSandbox(
            mode=self.product.sandbox, backend=backend, home_isolated=self.isolated, detail=detail
        )
        return Product(
            name=self.settings.name,
            executable=self.command[0],
            version=version,
            trust=self.preset.trust,
            sandbox=sandbox,
            setup_digest=self._setup_digest(version),
        )

    def _setup_digest(self, version: str) -> str:
        """A program without a version is known by its content."""
        words = (*self.command[1 if version else 0 :], *self.product.args, *self.product.home_files.values())
        chosen = sorted(
            each
            for each in inherited(self.preset, self.product, Path()).items()
            if re.search("MODEL|CONFIG_CONTENT", each[0])
        )
        digest = hashlib.sha256(repr(chosen).encode())
        for path in _files_named(words):
            with suppress(OSError), path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]

    def _command(self) -> tuple[str, ...]:
        name = self.settings.name
        if not (command := self.product.command or self.preset.command):
            raise UserError(f"runner {name!r} needs `command` under [runners.{name}] in skill-lens.toml")
        if not (executable := shutil.which(command[0])):
            install = f"run `{self.preset.install}`" if self.preset.install else "install it"
            raise NotInstalled(
                f"runner {name!r} needs {command[0]}, which is not on PATH; {install}, or set `command` under [runners.{name}]"
            )
        return os.path.abspath(executable), *command[1:]

    def _check_isolation(self) -> None:
        if self.product.sandbox == "required" and not self.sandboxed:
            raise UserError(f"--product-sandbox is required, but {probe().detail}")
        if self.isolated and (problem := next(self._isolation_problems(), None)):
            raise UserError(problem)

    def _isolation_problems(self) -> Iterator[str]:
        name = self.settings.name
        if not has_credential(self.preset, self.product):
            yield (
                f"{name} runs in a fresh home, where your login is not: set {' or '.join(self.preset.credentials[:2])}, "
                "or add --product-sandbox off to use your own login and settings"
            )
        if problem := self.preset.login_problem(self.product):
            yield f"{name} runs in a fresh home, {problem}"
        if name == "cli" and self.product.pass_env is None:
            yield "under isolation [runners.cli] must say which variables the command gets; add `pass_env = []`"
        for source in self.product.home_files.values():
            if not os.path.isfile(source):
                yield f"`home_files` of runner {name!r} names {source}, which is not a file"


def _files_named(words: Iterable[str]) -> list[Path]:
    """By a word of its own, or as in `--settings=FILE`."""
    values = (word.partition("=")[2] if word.startswith("--") else word for word in words)
    return [Path(value) for value in values if os.path.isfile(value)]
