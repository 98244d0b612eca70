"""Makes a value fit to be written anywhere: valid Unicode, and no credential."""

import hashlib
import io
import os
import re
import zipfile
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import asdict, replace

from skilllens_records import Document, File

T = TypeVar("T")

_SECRET_NAME = re.compile(
    r"API_?KEY|SECRET|PASSW|CREDENTIAL|(^|_)(KEY|TOKEN|AUTH|PAT|PASS)$|_PWD$", re.IGNORECASE
)
# Shorter values are placeholders such as "ollama", and replacing them would alter honest text.
_MIN_SECRET_CHARS = 8
# Local servers ask for no key and their clients insist on one, so people set `placeholder` or `not-needed`.
_DUMMY_WORDS = re.compile(
    r"(?:(?:any|anything|api|change|dummy|empty|example|fake|here|key|lm|local|me|needed|no|none|not"
    r"|ollama|password|placeholder|required|secret|set|sk|something|studio|test|testing|token|unused"
    r"|used|whatever|your)[-_ ]?)+",
    re.IGNORECASE,
)
_REDACTED = b"[redacted]"
_MAX_UNPACKED_BYTES = 100_000_000


def valid_unicode(text: str) -> str:
    """`text` without lone surrogates, which JSON can carry and UTF-8 cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def scrub(value: T) -> T:
    """`value` with valid Unicode in every string that it holds, and none of the environment's credentials."""
    encoded = _encoded(value)
    is_fit = encoded is not None and not any(secret in encoded for secret in _secrets())
    return value if is_fit else cast(T, _rewrite(value, _redact))


def mend(value: T) -> tuple[T, list[bytes]]:
    """`value` with valid Unicode in every string, and the credentials that it holds, which stay in it."""
    encoded = _encoded(value)
    if encoded is None:
        parts: list[bytes] = []

        def collect(part: bytes) -> bytes:
            parts.append(part)
            return part

        value = _rewrite(value, collect)
        encoded = b"\0".join(parts)
    return value, [secret for secret in _secrets() if secret in encoded]


def learn_secrets(more: Iterable[bytes]) -> None:
    """Redact these too from now on: they are another machine's."""
    known = _secrets()
    known[:] = sorted({*known, *more}, key=len, reverse=True)


def granted_variables(names: Iterable[str]) -> dict[str, str]:
    """Those of them that are set. Their values count as credentials from now on, whatever their names."""
    found = {name: os.environ[name] for name in names if name in os.environ}
    if secrets := [value.strip() for value in found.values() if len(value.strip()) >= _MIN_SECRET_CHARS]:
        learn_secrets(map(os.fsencode, secrets))
    return found


def _encoded(value: object) -> bytes | None:
    """All the text and bytes in `value`, to search at once; `None` if it has to be walked."""
    try:
        return msgspec.msgpack.encode(value)
    except (UnicodeEncodeError, OverflowError):
        return None


@cache
def _secrets() -> list[bytes]:
    """Longest first, since one may hold another."""
    values = {value.strip() for name, value in os.environ.items() if is_secret(name, value)}
    return sorted(map(os.fsencode, values), key=len, reverse=True)


def is_named_like_a_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def is_secret(name: str, value: str) -> bool:
    """Whether a variable holds a credential."""
    value = value.strip()
    if not is_named_like_a_secret(name) or len(value) < _MIN_SECRET_CHARS:
        return False
    # As in POSTGRES_PASSWORD=postgres, and API_KEY_HELPER_TTL_MS=36000000.
    is_plain = value.lower() in name.lower() or (value.isdecimal() and "PASS" not in name.upper())
    return not (is_plain or is_dummy(value))


def is_dummy(value: str) -> bool:
    return bool(_DUMMY_WORDS.fullmatch(value))


def holds_known_secret(text: str) -> bool:
    """Whether one of the environment's credentials is in `text`."""
    encoded = text.encode(errors="replace")
    return any(secret in encoded for secret in _secrets())


def without_packed_secrets(files: Iterable[File]) -> tuple[File, ...]:
    """A ZIP archive, such as an Office file, hides a credential from redaction, so one that holds any is not kept."""
    return tuple(
        replace(file, content=None, digest="", unread="it holds a credential")
        if file.content
        and not file.untouched
        and file.content.startswith(b"PK")
        and _packs_a_secret(file.content)
        else file
        for file in files
    )


def _packs_a_secret(content: bytes) -> bool:
    room = _MAX_UNPACKED_BYTES
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.infolist():
                unpacked = archive.open(member).read(room)
                room -= len(unpacked)
                if any(secret in unpacked for secret in _secrets()):
                    return True
    except Exception:
        # A damaged archive can raise anything, and nobody can read the rest of it either.
        return False
    return False


def _redact(content: bytes) -> bytes:
    for secret in _secrets():
        content = content.replace(secret, _REDACTED)
    return content


def _rewrite(value: Any, change: Callable[[bytes], bytes]) -> Any:
    match value:
        case str():
            return change(valid_unicode(value).encode()).decode(errors="replace")
        case File(content=bytes(), document=Document(text=text)) if (said := text.encode()) != change(said):
            # A document is compressed, so the credential cannot be taken out of it.
            return _rewrite(replace(value, content=None, digest="", unread="it holds a credential"), change)
        case File(content=bytes(content)) if (clean := change(content)) != content:
            digest = hashlib.sha256(clean).hexdigest()
            return _rewrite(replace(value, content=clean, size=len(clean), digest=digest), change)
        case msgspec.Struct():
            return type(value)(**{name: _rewrite(item, change) for name, item in asdict(value).items()})
        case dict():
            return {_rewrite(key, change): _rewrite(item, change) for key, item in value.items()}
        case list() | tuple():
            return type(value)(_rewrite(item, change) for item in value)
    return value
