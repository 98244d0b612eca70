"""A policy as options for sandbox-exec, on macOS."""

from collections.abc import Sequence
from pathlib import Path

from ._policy import Policy
from ._view import rules_of

_SYSTEM = (
    "/usr /bin /sbin /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes /Library/Apple "
    "/Library/Frameworks /Library/Developer/CommandLineTools /opt/homebrew/Cellar /opt/homebrew/opt "
    "/opt/homebrew/lib /opt/homebrew/etc/openssl@3/openssl.cnf /opt/homebrew/etc/openssl@3/cert.pem "
    "/opt/homebrew/etc/ca-certificates /private/var/db/timezone /private/var/db/dyld /private/var/select /private/etc/passwd "
    "/private/etc/group /private/etc/hosts /private/etc/ssl/openssl.cnf /private/etc/ssl/cert.pem"
)
_BASE = """(version 1)
(deny default)
(allow process-fork process-exec sysctl-read file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))"""
_NETWORK = """(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow file-read* (literal "/private/var/run/resolv.conf"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))"""
_RULES = {
    "readable": "(allow file-read* file-read-data file-read-xattr {0})\n(deny file-write* {0})",
    "writable": "(allow file-read* file-read-data file-read-xattr file-write* {0})",
    "hidden": "(deny file-read-data file-read-xattr file-write* {0})",
}


def options(policy: Policy, loopback_ports: Sequence[int] = ()) -> list[str]:
    """Paths travel as parameters, so none can alter the profile. Its last matching rule wins."""
    profile = [_BASE, _NETWORK] if policy.network else [_BASE]
    profile += [f'(allow network-outbound (remote ip "localhost:{port}"))' for port in loopback_ports]
    parameters = []
    for number, (path, access) in enumerate(rules_of(policy, map(Path, _SYSTEM.split())).items()):
        profile.append(_RULES[access].format(f'(subpath (param "PATH{number}"))'))
        parameters += ["-D", f"PATH{number}={path}"]
    return [*parameters, "-p", "\n".join(profile)]
