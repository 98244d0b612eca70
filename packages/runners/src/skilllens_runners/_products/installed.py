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
from skilllens_sandbox import Network, probe
from skilllens_schema import UserError

from .._places.confinement import require_sandbox
from .._places.container import Guest
from .._protocol import NotInstalled
from .environment import has_credential, own_variables
from .logins import Logins
from .preset import Preset


class Installed:
    """Raises `UserError`, with the fix, if the product could not run as configured."""

    def __init__(self, preset: Preset, settings: RunnerSettings) -> None:
        self.settings, self.product = settings, settings.product or ProductSettings()
        folders = (self.product.skills_dir,) if self.product.skills_dir else preset.skills_dirs
        self.preset = replace(preset, skills_dirs=folders, invoke=self.product.invoke or preset.invoke)
        self.sandboxed = self.product.sandbox != "off"
        self.command = self._command()
        self.logins = self._checked_logins() if self.sandboxed else None
        """`None` without a sandbox, where the product has the user's own."""

    def network(self, *more_hosts: str) -> Network | bool:
        """The product's model, and what the run allows."""
        if self.logins is None:
            return True
        for_login = self.preset.login_hosts(self.logins.variables) if self.logins.exposed else ()
        authorities = [
            Path(os.environ[name]) for name in self.preset.certificate_variables if os.environ.get(name)
        ]
        hosts = (*self.settings.allow_hosts, *for_login, *more_hosts)
        return Network(hosts=hosts, endpoints=self.logins.endpoints, certificates=authorities)

    @property
    def programs(self) -> tuple[str, ...]:
        """The product, and those that its shell will reach for."""
        return (self.command[0], sys.executable, "node", "python3", "rg", "git")

    @property
    def guest(self) -> Guest:
        """What a container needs in order to run it."""
        return Guest(self.command[0], self.named_files, self.preset.skills_dirs)

    @cached_property
    def named_files(self) -> list[Path]:
        """Those that its command line names."""
        return _files_named((*self.command[1:], *self.product.args))

    def facts(self, version: str) -> Product:
        """The product as a report shows it."""
        if self.logins is None:
            backend, detail = "none", "no isolation: your own home and environment"
        else:
            backend, exposed = probe().backend, ", ".join(self.logins.exposed)
            reach = ", ".join(("its model", *self.settings.allow_hosts))
            detail = (
                f"a fresh home inside the {backend} sandbox, "
                f"with {f'the real {exposed}' if exposed else 'no real key'}; it reaches {reach}"
            )
        sandbox = ProductSandbox(
            mode=self.product.sandbox, backend=backend, home_isolated=self.sandboxed, detail=detail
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
            for each in own_variables(self.preset, self.product).items()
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

    def _checked_logins(self) -> Logins:
        name = self.settings.name
        require_sandbox(f"runner {name!r}", "--product-sandbox")
        if problem := next(self._isolation_problems(), None):
            raise UserError(problem)
        variables = own_variables(self.preset, self.product)
        try:
            logins = Logins(name, self.preset, self.product, variables, self.named_files)
        except OSError as error:
            raise UserError(
                f"{error.filename}, a file of runner {name!r}, cannot be read: {error.strerror}"
            ) from error
        if has_credential(self.preset, self.product, logins.withheld):
            return logins
        if logins.withheld:
            raise UserError(next(iter(logins.withheld.values())))
        raise UserError(
            f"{name} runs in a fresh home, where your login is not: set {' or '.join(self.preset.credentials[:2])}, "
            "or add --product-sandbox off to use your own login and settings, with no sandbox"
        )

    def _isolation_problems(self) -> Iterator[str]:
        name = self.settings.name
        if problem := self.preset.login_problem(self.product):
            yield f"{name} runs in a fresh home, {problem}"
        if self.settings.own_name == "cli" and self.product.pass_env is None:
            yield "under isolation [runners.cli] must say which variables the command gets; add `pass_env = []`"
        for source in self.product.home_files.values():
            if not os.path.isfile(source):
                yield f"`home_files` of runner {name!r} names {source}, which is not a file"


def _files_named(words: Iterable[str]) -> list[Path]:
    """By a word of its own, or as in `--settings=FILE`."""
    values = (word.partition("=")[2] if word.startswith("--") else word for word in words)
    return [Path(value) for value in values if os.path.isfile(value)]
