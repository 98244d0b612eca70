"""What a sandboxed product is given in place of the user's credentials, and the servers that those are for."""

import re
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from skilllens_records import ProductSettings
from skilllens_sandbox import Endpoint, Key
from skilllens_schema import UserError

from .._scrub import is_secret
from .preset import Preset
from .settings_text import holds_credential, servers_in, with_dummies
from .vendors import VENDORS, Vendor

# Some products tell a kind of key by its start, which is no secret.
_PUBLIC_START = re.compile(r"sk-ant-(?:api|oat)\d\d-|sk-(?:proj-|or-v1-)?|")
_SETTINGS_SUFFIXES = (".json", ".toml", ".yaml", ".yml")
_COMMAND_LINE = "args"


class Logins:
    """Raises `UserError` for a credential that the proxy cannot add, unless `expose_logins` names it."""

    def __init__(
        self,
        runner: str,
        preset: Preset,
        product: ProductSettings,
        variables: Mapping[str, str],
        named: Iterable[Path],
    ) -> None:
        """`named` are the files that the command line names."""
        self._runner, self._preset, self._product = runner, preset, product
        self._keys: dict[str, Key] = {}
        self._keys_by_url: dict[str, list[Key]] = defaultdict(list)
        self.variables = {name: self._with_dummies(name, value) for name, value in variables.items()}
        self.home_files = {
            name: self._with_dummies(name, _read(Path(source))) for name, source in product.home_files.items()
        }
        """Their content, by their path in the home."""
        files = (_read(path) for path in named if path.suffix in _SETTINGS_SUFFIXES)
        command_line = "\n".join([*product.command, *product.args, *files])
        self._settings = {**self.variables, **self.home_files, _COMMAND_LINE: command_line}
        self._replace_variables()
        self.exposed = [name for name in self._credentials_left() if name in product.expose_logins]
        self.withheld = self._withhold_the_rest()
        """Logins that were in the environment, and that nobody asked to pass."""
        self.endpoints = tuple(self._endpoints())

    def refusal(self, name: str) -> str:
        where = "its command line" if name == _COMMAND_LINE else name
        return (
            f"{self._runner} would get the credential in {where}. The key proxy cannot add that one, so the agent's "
            f"shell could read it; if you trust the skills with it, add --expose-login {name}"
        )

    def _with_dummies(self, name: str, text: str) -> str:
        if name in self._product.expose_logins:
            return text
        return with_dummies(text, lambda secret, url: self._dummy(name, secret, [url]))

    def _replace_variables(self) -> None:
        for name, value in dict(self.variables).items():
            if value.strip() and name not in self._product.expose_logins and (urls := self._urls_for(name)):
                self.variables[name] = self._dummy(name, value.strip(), urls)

    def _urls_for(self, variable: str) -> list[str]:
        """The servers that a variable's key is meant for: its vendor's, and those that settings tie to it."""
        vendors = [vendor for vendor in VENDORS if variable in vendor.keys]
        if not vendors and not is_secret(variable, self.variables[variable]):
            return []
        signs = (variable, *(f'"{vendor.name}"' for vendor in vendors))
        goes_anywhere = bool(vendors) and not self._preset.has_many_vendors
        tied = (
            text for text in self._settings.values() if goes_anywhere or any(sign in text for sign in signs)
        )
        return [*self._urls_of(vendors), *(url for text in tied for url in servers_in(text))]

    def _urls_of(self, vendors: Iterable[Vendor]) -> list[str]:
        return [url for vendor in vendors for url in vendor.urls(self.variables)]

    def _dummy(self, name: str, secret: str, urls: Iterable[str]) -> str:
        if secret not in self._keys:
            start = _PUBLIC_START.match(secret)
            try:
                self._keys[secret] = Key(secret, f"{start and start[0]}dummy-{secrets.token_hex(16)}")
            except ValueError:
                raise UserError(f"{name} holds a character that no key has; copy the key again") from None
        for url in urls:
            self._keys_by_url[url].append(self._keys[secret])
        return self._keys[secret].dummy

    def _credentials_left(self) -> Iterator[str]:
        dummies = {key.dummy for key in self._keys.values()}
        for name, text in (self._settings | self.variables).items():
            is_one = name in self.variables and text not in dummies and is_secret(name, text)
            if is_one or holds_credential(text, dummies):
                yield name

    def _withhold_the_rest(self) -> list[str]:
        left = [name for name in self._credentials_left() if name not in self.exposed]
        for name in left:
            is_spare = name in self._preset.credentials and is_secret(name, self.variables.get(name, ""))
            if not is_spare or name in (self._product.pass_env or ()):
                raise UserError(self.refusal(name))
            del self.variables[name]
        return left

    def _endpoints(self) -> Iterator[Endpoint]:
        """Beside those with a key: the servers that need none, and those that an exposed login may be for."""
        possible = {*self.variables, *(self._preset.credentials if self.exposed else ())}
        vendors = (
            each for each in VENDORS if possible & {each.url_variable, *(each.keys if self.exposed else ())}
        )
        named = (url for text in self._settings.values() for url in servers_in(text))
        for url in dict.fromkeys([*self._keys_by_url, *self._urls_of(vendors), *named]):
            try:
                yield Endpoint(url, self._keys_by_url.get(url, ()))
            except ValueError:
                raise UserError(
                    f"a base URL of {self._runner} is not valid; it must start with http:// or https:// and a host"
                ) from None


def _read(file: Path) -> str:
    """Any bytes come back as they were when this is encoded in the same way."""
    return file.read_bytes().decode(errors="surrogateescape")
