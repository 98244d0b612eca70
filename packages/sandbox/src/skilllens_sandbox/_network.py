"""Which servers a command may reach, and the keys that are added for it on the way."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self
from urllib.parse import unquote, urlsplit

ANY_HOST = "*"
LOOPBACK = "localhost"
_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_AUTHORITY = re.compile(r"(?P<host>[\w.*-]{1,253}|\[[0-9a-f:.]{2,45}\])(:(?P<port>[0-9]{1,5}))?", re.ASCII)
_LAST_PORT = 65535


class Address(NamedTuple):
    """A server. Every usual name of this machine is `localhost`, and the port 0 stands for any."""

    host: str
    port: int

    @classmethod
    def parse(cls, authority: str, default_port: int = 0) -> Self:
        """From `HOST` or `HOST:PORT`. Raises `ValueError`."""
        found = _AUTHORITY.fullmatch(authority.lower())
        if not found or not 0 < int(found["port"] or 1) <= _LAST_PORT:
            raise ValueError(f"{authority!r} is not a host, such as example.com or localhost:8000")
        host = found["host"].strip("[]").removesuffix(".")
        return cls(LOOPBACK if host in _LOOPBACK_NAMES else host, int(found["port"] or default_port))

    def covers(self, other: "Address") -> bool:
        """Whether this, as a pattern, allows all that `other` stands for."""
        is_wider = self.host == ANY_HOST or (
            self.host.startswith("*.") and other.host.endswith(self.host[1:])
        )
        return (is_wider or self.host == other.host) and self.port in (0, other.port)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{host}:{self.port}" if self.port else host


@dataclass(frozen=True)
class Key:
    """Give the command the `dummy`. The `secret` takes its place on the way to an endpoint that lists this key."""

    secret: str = field(repr=False)
    dummy: str = field(default_factory=lambda: f"dummy-{secrets.token_hex(16)}")

    def __post_init__(self) -> None:
        if not all(each and each.isascii() and each.isprintable() for each in (self.secret, self.dummy)):
            raise ValueError("a key must be printable ASCII, and not empty")


@dataclass(frozen=True)
class Endpoint:
    """An HTTP API that the command may use: `url`, and the paths below it."""

    url: str
    keys: Sequence[Key] = ()

    def __post_init__(self) -> None:
        if urlsplit(self.url).scheme not in ("http", "https") or "*" in self.address.host:
            raise ValueError("an endpoint's URL must start with http:// or https:// and a host")

    @property
    def uses_tls(self) -> bool:
        return urlsplit(self.url).scheme == "https"

    @property
    def address(self) -> Address:
        return Address.parse(urlsplit(self.url).netloc.rpartition("@")[2], 443 if self.uses_tls else 80)

    def holds(self, target: str) -> bool:
        """Whether a request's path lies below the URL's, however the server reads it."""
        steps = re.split(r"[/\\;]", unquote(target.partition("?")[0]))
        base = unquote(urlsplit(self.url).path).rstrip("/").split("/")
        return steps[: len(base)] == base and ".." not in steps


@dataclass(frozen=True, kw_only=True)
class Network:
    """A network that holds only what is listed."""

    hosts: Sequence[str] = ()
    """Each is `example.com`, `*.example.com` or `*`, and may end in `:PORT`."""
    endpoints: Sequence[Endpoint] = ()
    certificates: Sequence[Path] = ()
    """Files with more authorities to trust, beside those of this machine."""

    def __post_init__(self) -> None:
        if isinstance(self.hosts, str):
            raise TypeError("hosts must be a sequence of hosts, not one host")
        for pattern in self.patterns:
            if pattern.host != ANY_HOST and "*" in pattern.host.removeprefix("*."):
                raise ValueError(f"{pattern} may have `*` only as its first part")

    @property
    def patterns(self) -> list[Address]:
        return [Address.parse(host) for host in self.hosts]

    def allows(self, host: str) -> bool:
        """Whether `hosts` covers a host, which is written as they are."""
        wanted = Address.parse(host)
        return any(pattern.covers(wanted) for pattern in self.patterns)


@dataclass
class Traffic:
    """What became of the connections that were not made. Each entry stands once, and only the first 100 are kept."""

    denied: list[str] = field(default_factory=list)
    """As `HOST:PORT`."""
    failures: list[str] = field(default_factory=list)
    """Why an endpoint could not be reached."""
