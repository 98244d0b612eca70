"""What a sandboxed product is given in place of the user's credentials, and the servers that those are for."""

import re
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from skilllens_records import ProductSettings
from skilllens_sandbox import Endpoint, Key
from skilllens_schema import UserError

from .._models.providers import without_credentials
from .._scrub import is_secret
from .preset import Preset
from .settings_text import line_with_credential, servers_in, with_dummies
from .vendors import VENDORS, Vendor

# Some products tell a kind of key by its start, which is no secret.
_PUBLIC_START = re.compile(r"sk-ant-(?:api|oat)\d\d-|sk-(?:proj-|or-v1-)?|")
_CODE_OR_PROSE = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".md")
_LARGEST_SEARCHED = 1_000_000
# Anything shorter under a name such as CACHE_KEY is no key. A password may be.
_SHORTEST_KEY = 16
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
        self._named = {str(path): _read(path) for path in named if path.stat().st_size <= _LARGEST_SEARCHED}
        self._command_line = " ".join([*product.command, *product.args])
        files = (text for name, text in (self.home_files | self._named).items() if _is_settings(name))
        self._settings = [*self.variables.values(), self._command_line, *files]
        self._replace_variables()

        found = dict(self._credentials_left())
        self.exposed = [name for name in found if name in product.expose_logins]
        self.withheld = {name: self._refusal(name, found[name]) for name in found if name not in self.exposed}
        """Logins that were in the environment and that nobody asked to pass, each with the way to pass it."""
        for name, refusal in self.withheld.items():
            is_spare = name in preset.credentials and is_secret(name, self.variables.pop(name, ""))
            if not is_spare or name in (product.pass_env or ()):
                raise UserError(refusal)
        self.endpoints = tuple(self._endpoints())

    def _refusal(self, name: str, place: str) -> str:
        return (
            f"{self._runner} would get what looks like a credential, in {place}. The key proxy cannot add that one, so "
            f"the agent's shell could read it; take it out or, if the skills may have it, add --expose-login {name}"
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
        goes_to_all = self._preset.signs_in_at_any_base_url and variable in self._preset.credentials
        tied = (text for text in self._settings if goes_to_all or any(sign in text for sign in signs))
        return [*self._urls_of(vendors), *(url for text in tied for url in servers_in(text))]

    def _urls_of(self, vendors: Iterable[Vendor]) -> Iterator[str]:
        """A product's settings may set a vendor's variable too."""
        for vendor in vendors:
            yield from vendor.urls(self.variables)
            for text in self._settings if vendor.url_variable else ():
                yield from servers_in(text, vendor.url_variable)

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

    def _credentials_left(self) -> Iterator[tuple[str, str]]:
        """What `expose_logins` calls each, and where it is."""
        dummies = {key.dummy for key in self._keys.values()}
        for name, value in self.variables.items():
            is_named_so = is_secret(name, value) and (
                len(value) >= _SHORTEST_KEY or "KEY" not in name.upper()
            )
            if value not in dummies and (is_named_so or line_with_credential(value, dummies)):
                yield name, name
        for name, text in (self.home_files | self._named).items():
            if line := line_with_credential(text, dummies, is_settings=_is_settings(name)):
                yield name if name in self.home_files else _COMMAND_LINE, f"line {line} of {name}"
        if line_with_credential(self._command_line, dummies):
            yield _COMMAND_LINE, "its command line"

    def _endpoints(self) -> Iterator[Endpoint]:
        """Beside those with a key: the servers that need none, and those that an exposed login may be for."""
        in_use = {*self.variables, *(self._preset.credentials if self.exposed else ())}
        vendors = (
            each
            for each in VENDORS
            if each.url_variable in in_use or (self.exposed and in_use & {*each.keys})
        )
        named = (url for text in self._settings for url in servers_in(text))
        for url in dict.fromkeys([*self._keys_by_url, *self._urls_of(vendors), *named]):
            try:
                yield Endpoint(url, self._keys_by_url.get(url, ()))
            except ValueError:
                raise UserError(
                    f"{without_credentials(url)!r}, a base URL of {self._runner}, is not valid; "
                    "it must start with http:// or https:// and a host"
                ) from None


def _is_settings(name: str) -> bool:
    return not name.endswith(_CODE_OR_PROSE)


def _read(file: Path) -> str:
    """Any bytes come back as they were when this is encoded in the same way."""
    return file.read_bytes().decode(errors="surrogateescape")
