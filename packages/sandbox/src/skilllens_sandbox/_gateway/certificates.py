"""Whom the gateway trusts, and the authority by which it stands in for an endpoint. That one's key is never stored."""

import functools
import os
import ssl
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import certifi

from .._network import LOOPBACK

if TYPE_CHECKING:
    import trustme

BUNDLE_VARIABLES = (
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
)


def trusted_files(more: Sequence[Path]) -> tuple[Path, ...]:
    """Mozilla's authorities, the system's, and those that this process's variables add."""
    named = (
        certifi.where(),
        ssl.get_default_verify_paths().cafile,
        *map(os.environ.get, BUNDLE_VARIABLES),
        *more,
    )
    return tuple(dict.fromkeys(Path(name) for name in named if name and os.path.isfile(name)))


@functools.cache
def client_context(files: tuple[Path, ...]) -> ssl.SSLContext:
    context = ssl.create_default_context()
    for file in files:
        context.load_verify_locations(file)
    return context


@functools.cache
def bundle(files: tuple[Path, ...], *, with_our_authority: bool) -> bytes:
    """What the command is told to trust."""
    ours = [_authority().cert_pem.bytes()] if with_our_authority else []
    return b"\n".join([*ours, *(file.read_bytes() for file in files)])


@functools.cache
def server_context(host: str) -> ssl.SSLContext:
    names = (LOOPBACK, "127.0.0.1", "::1") if host == LOOPBACK else (host,)
    now = datetime.now(UTC)
    # Apple's verifier refuses a certificate that lasts much longer.
    leaf = _authority().issue_cert(
        *names, not_before=now - timedelta(days=1), not_after=now + timedelta(days=365)
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_alpn_protocols(["http/1.1"])
    leaf.configure_cert(context)
    return context


@functools.cache
def _authority() -> "trustme.CA":
    import trustme

    return trustme.CA(organization_name="skilllens-sandbox")
