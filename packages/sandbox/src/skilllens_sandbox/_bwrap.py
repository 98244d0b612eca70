"""A policy as options for bubblewrap, on Linux."""

import errno
import functools
from collections.abc import Iterator, Mapping
from pathlib import Path

from ._policy import Policy
from ._view import Access, is_shared, links_to, real, rules_of

_SYSTEM = (
    "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /etc/alternatives /etc/ld.so.cache "
    "/etc/ld.so.conf /etc/ld.so.conf.d /etc/passwd /etc/group /etc/nsswitch.conf /etc/hosts "
    "/etc/localtime /etc/timezone "
    "/etc/os-release /etc/mime.types /etc/fonts /etc/protocols /etc/services /etc/ssl/openssl.cnf"
)
# Debian's packages link from /usr to these. Not the whole of Java's or Maven's folder, which may hold passwords.
_SETTINGS_OF_PROGRAMS = (
    "etc/java*/security etc/java*/jfr etc/java*/jvm*.cfg etc/java*/logging.properties "
    "etc/java*/swing.properties etc/maven/m2.conf etc/maven/logging "
    "etc/libreoffice etc/texmf etc/R etc/ImageMagick* etc/ghostscript etc/papersize etc/paperspecs etc/perl "
    "etc/python3* etc/xml etc/sgml var/lib/libreoffice var/lib/texmf var/lib/ghostscript var/cache/fontconfig"
)
_RESOLVER = "/etc/resolv.conf /etc/host.conf /etc/gai.conf"
# Not the whole of /etc/ssl or /etc/pki, which also hold private keys.
_AUTHORITIES = (
    "/etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/ca-bundle.pem "
    "/etc/ca-certificates /etc/pki/ca-trust /etc/pki/tls/certs /etc/pki/tls/cert.pem /etc/crypto-policies"
)
_PRIVATE = {Path("/tmp"): "--tmpfs", Path("/proc"): "--proc", Path("/dev"): "--dev"}


def options(policy: Policy, program: Path, cwd: Path) -> list[str]:
    """Everything but the command. It holds the environment, so it is not for a command line."""
    system = [
        Path(name) for name in f"{_SYSTEM} {_AUTHORITIES} {_RESOLVER if policy.network else ''}".split()
    ]
    system += _settings_of_programs()
    rules = rules_of(policy, system, _PRIVATE)
    if not is_shared(real(program), rules):
        raise FileNotFoundError(
            errno.ENOENT, "The policy does not let the program be read (see installation_of)", str(program)
        )
    words = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--chdir", str(real(cwd))]
    if policy.network:
        words.append("--share-net")
    for name, value in policy.env.items():
        words += ["--setenv", name, value]
    for path, access in rules.items():
        words += _mount(path, access)
    # Only real paths are mounted, so that no second name leads around a mask.
    named = (*system, *policy.readable, *policy.writable, program)
    for link, target in {link: target for path in named for link, target in links_to(path).items()}.items():
        if not is_shared(link, rules):
            words += ["--symlink", str(target), str(link)]
    return [*words, *_seals(rules)]


@functools.cache
def _settings_of_programs() -> list[Path]:
    return [path for pattern in _SETTINGS_OF_PROGRAMS.split() for path in sorted(Path("/").glob(pattern))]


def _mount(path: Path, access: Access) -> list[str]:
    if access == "private":
        return [_PRIVATE.get(path, "--tmpfs"), str(path)]
    if access == "hidden":
        return ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", "/dev/null", str(path)]
    return ["--bind" if access == "writable" else "--ro-bind", str(path), str(path)]


def _seals(rules: Mapping[Path, Access]) -> Iterator[str]:
    """Stand-in folders turn read-only last, once the mount points inside them exist."""
    for path, access in {Path("/"): "hidden", **rules}.items():
        if access == "hidden" and path.is_dir():
            yield from ("--remount-ro", str(path))
