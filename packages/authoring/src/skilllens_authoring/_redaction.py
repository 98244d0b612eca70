"""Taking credentials and addresses out of what people typed."""

import re

EMAIL = "[email]"
_SECRET = "[redacted]"

_SHAPES = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z)",
    r"\b(?:sk|pk|rk)[-_](?=[\w-]*[0-9A-Z]|[\w-]*[a-z]{16})[\w-]{12,}",
    r"\b(?:gh[opusr]|github_pat|hf|npm|gsk|whsec|shpat|dop_v1)_(?=\w*[0-9A-Z]|\w*[a-z]{16})\w{16,}",
    r"\b(?:glpat|xox[a-z]|xapp|xai|pypi)-[\w-]{10,}",
    r"\b(?:AKIA|ASIA)[0-9A-Z]{12,}",
    r"\b(?:AIza|ya29\.)[\w-]{20,}",
    r"\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*",
    r"(?<=hooks\.slack\.com/services/)\S+",
    r"\b[0-9a-fA-F]{32,}\b",
)
_KNOWN = re.compile("|".join(_SHAPES), re.DOTALL)
_LABEL = r"(?:key|token|secret|passw(?:or)?d|passphrase|pwd|credentials?)"
_QUOTED = r""""[^"\n]+"|'[^'\n]+'"""
_HAS_DIGIT = r"(?=[^\s,;]*\d)[^\s,;]{6,}"
# Each keeps its first group, which says that what follows is secret.
_LABELLED = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(://)[^\s/@:]*:[^\s/]+(?=@)",
        rf"(\bauthorization[\"']?\s*[:=]\s*[\"']?(?:\w+ +)?|\bbearer +(?=\S{{16}}|{_HAS_DIGIT}))[\w.~+/=-]{{6,}}",
        rf"((?:[_-]|api|\b(?!key)){_LABEL}[\"']?[ \t]*[:=][ \t]*)(?:{_QUOTED}|[^\s,;&]{{4,}})",
        rf"(--[\w-]{{0,30}}{_LABEL} +)(?:{_QUOTED}|[^\s-]\S+)",
        rf"(\b{_LABEL}(?: +is:? +|[:= ] *))(?:{_HAS_DIGIT})",
    )
)
_MENTIONS_A_LABEL = re.compile(rf"{_LABEL}|://|authorization|bearer")
_ADDRESS = re.compile(r"(?<![\w.%+-])[\w.%+-]+@[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_=-]{32,}")
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")


def redact(text: str) -> str:
    """`text` without what looks like a key, a token, a password or an e-mail address."""
    text = _KNOWN.sub(_SECRET, text)
    for pattern in _LABELLED if _MENTIONS_A_LABEL.search(text.lower()) else ():
        text = pattern.sub(rf"\1{_SECRET}", text)
    text = _ADDRESS.sub(EMAIL, text) if "@" in text else text
    return _LONG_RUN.sub(lambda run: _SECRET if _looks_random(run[0]) else run[0], text)


def _looks_random(run: str) -> bool:
    """Paths and identifiers are made of words, which seldom change between letters, capitals and digits."""
    return len(_CHANGE_OF_KIND.findall(run)) >= len(run) / 5 and not run.islower()
