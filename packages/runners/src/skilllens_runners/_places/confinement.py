"""Nothing runs unconfined unless the user said so."""

from skilllens_sandbox import probe
from skilllens_schema import UserError


def require_sandbox(what: str, flag: str) -> None:
    """Raises `UserError`, with the cure for this system, if no sandbox works. `flag` turns it off for `what`."""
    isolation = probe()
    if isolation.backend == "none":
        lines = (
            f"{what} needs a sandbox, and none works here: {isolation.detail}",
            isolation.cure,
            f"Or add {flag} off, if the skills may have all your files, keys and network.",
        )
        raise UserError("\n".join(filter(None, lines)))
