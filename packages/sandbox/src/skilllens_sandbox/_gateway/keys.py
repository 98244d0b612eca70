"""Putting a key into a request, and keeping it out of the reply."""

from collections.abc import Iterable, Sequence

from .._network import Key

Headers = Iterable[tuple[bytes, bytes]]

# Only these: a server may quote any other header in an error.
_CARRY_A_KEY = (b"authorization", b"x-api-key", b"api-key", b"x-goog-api-key")
# A shorter one is a word that a local server accepts, and may be honest text.
_SHORTEST_SECRET = 16


def with_secrets(headers: Headers, keys: Sequence[Key]) -> list[tuple[bytes, bytes]]:
    """Each dummy that is a header's whole credential gives way to its secret."""
    secrets = {key.dummy.encode(): key.secret.encode() for key in keys}
    swapped = []
    for name, value in headers:
        scheme, space, credential = value.rpartition(b" ")
        is_dummy = (
            name.lower() in _CARRY_A_KEY and scheme.lower() in (b"", b"bearer") and credential in secrets
        )
        swapped.append((name, scheme + space + secrets[credential] if is_dummy else value))
    return swapped


class Mask:
    """Blots secrets out of a stream. Its length stays, so its framing can too."""

    def __init__(self, keys: Sequence[Key]) -> None:
        self._secrets = [key.secret.encode() for key in keys if len(key.secret) >= _SHORTEST_SECRET]
        self.held = b""
        """The end of what was fed, if it could be the start of a secret. Send it when the stream ends."""

    def whole(self, text: bytes) -> bytes:
        for secret in self._secrets:
            text = text.replace(secret, b"*" * len(secret))
        return text

    def feed(self, chunk: bytes) -> bytes:
        """What may be passed on now."""
        text = self.whole(self.held + chunk)
        starts = (secret[:size] for secret in self._secrets for size in range(1, len(secret)))
        self.held = max(filter(text.endswith, starts), key=len, default=b"")
        return text[: len(text) - len(self.held)]
