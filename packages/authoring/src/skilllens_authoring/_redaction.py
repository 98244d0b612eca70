"""Taking credentials and addresses out of what people typed."""

import re

EMAIL = "[email]"
_SECRET = "[redacted]"

# Not `\b`: a key may follow an underscore, an escaped line break, or a script that has no spaces.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"
# Identifiers such as `pk_orders_2024` share these prefixes, and have no such stretch.
_UNWORDLIKE = r"(?=[\w-]{0,40}?(?:[A-Za-z0-9]{16}|(?=[a-z]{0,9}[0-9A-Z])[A-Za-z0-9]{10}))"
_SHAPES = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z)",
    rf"(?:[spr]k[-_]|(?:gh[opusr]|github_pat|hf|npm|gsk|whsec|shpat|dop_v1)_|xai-|pypi-){_UNWORDLIKE}[\w-]{{12,}}",
    r"(?:glpat|xox[a-z]|xapp)-[\w-]{10,}",
    r"(?:AKIA|ASIA)[0-9A-Z]{16,}",
    r"(?:AIza|ya29\.)[\w-]{20,}",
    r"(?:eyJ[\w-]{8,}|SG\.[\w-]{16,})\.[\w-]+(?:\.[\w-]+)?",
    r"(?<=hooks\.slack\.com/services/)\S+",
    r"[0-9a-fA-F]{32,}\b",
)
_KNOWN = re.compile(f"{_START}(?:{'|'.join(_SHAPES)})", re.DOTALL | re.ASCII)

_PASSWORD = r"pass(?:w(?:or)?ds?|phrase|code)"
_LABEL = rf"(?:key|token|secret|{_PASSWORD}|pwd|credentials?)"
_PLAIN_KEYS = "".join(f"(?<!{word}.key)" for word in ("sort", "primary", "foreign", "partition", "cache"))
_NAME = (
    rf"(?:(?:token|secret|{_PASSWORD}|pwd|credentials?|[_-]pass|[_-]auth|secret_key_base|[?&]sig(?:nature)?)"
    rf"|(?:[_-]|(?:api|access|secret|private|account|license) ?)key{_PLAIN_KEYS})"
)
# As in a shell, JSON that may be escaped, Markdown, PHP or typed Python.
_ASSIGNED = r"""[\\"'*`]{0,3}[ \t]*(?::[ \t]*str(?:ing)?[ \t]*=|=>|:=|[:=])(?:\*\*)?[ \t]*"""
_QUOTED = r"""\\?"[^"\n]+"|'[^'\n]+'|`[^`\n]+`"""
_HAS_DIGIT = r"(?=[^\s,;]*\d)[^\s,;]{6,}"
_A_STATE = r"(?:\w+(?:ed|ing|ly)|(?:in)?correct|invalid|different|secure|always|hidden|strong)\b"
# Each keeps its first group, which says that what follows is secret.
_LABELLED = tuple(
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(://)(?:[^\s/@:]*:[^\s/]+|[\w-]{10,})(?=@)",
        rf"(\bauthorization{_ASSIGNED}[\\\"']*(?:(?:basic|bearer|token) +|(?:\w+ +)?(?=\w{{16}}|{_HAS_DIGIT}))"
        rf"|\bbearer +(?=\w{{16}}|{_HAS_DIGIT}))[\w.~+/=-]{{6,}}",
        r"""(\bcookie: *)[\w.-]+=[^\n"']+""",
        rf"({_NAME}{_ASSIGNED})(?:{_QUOTED}|[^\s,;&]{{4,}})",
        rf"(<\w{{0,30}}{_LABEL}>)[^<]+(?=</)",
        rf"(--[\w-]{{0,30}}{_LABEL} +|\bsshpass +-p *|\bmysql\w* [^\n]{{0,100}}? -p)(?:{_QUOTED}|[^\s-]\S+)",
        rf"(\bcurl [^\n]{{0,300}}?(?<= )(?:-u *|--user[ =]))(?:{_QUOTED}|[^\s:]*:\S+)",
        rf"(\b{_PASSWORD}(?: for \S+)? +is:? +)(?:{_QUOTED}|(?!{_A_STATE})[^\s,;]{{6,}})",
        rf"(\b(?:{_LABEL}(?: +is:? +|[:= ] *)|auth[:=] *)){_HAS_DIGIT}",
    )
)
_MENTIONS_A_LABEL = re.compile(r"key|token|secret|pass|pwd|credential|://|auth|bearer|cookie|sig|mysql|curl")

# Thai, Chinese, Japanese and Korean words may touch an address, and are no part of it.
_LETTER = r"[^\W\u0e00-\u0e7f\u2e80-\ud7ff]"
_LOCAL = rf"(?:{_LETTER}|[.%+-]|(?<=\w)'(?=\w))"
_ADDRESS = re.compile(
    rf"(?<!{_LETTER})(?<![.%+-])(?!git@){_LOCAL}{{1,128}}(?:@|%40)(?!\dx\.)"
    rf"(?:(?:{_LETTER}|-)+\.)+(?:(?![\d_]){_LETTER}){{2,}}"
)
_LONG_RUN = re.compile(r"[A-Za-z0-9+/_=-]{32,}")
_CHANGE_OF_KIND = re.compile(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])")


def redact(text: str) -> str:
    """`text` without what looks like a key, a token, a password or an e-mail address."""
    text = _KNOWN.sub(_SECRET, text)
    for pattern in _LABELLED if _MENTIONS_A_LABEL.search(text.lower()) else ():
        text = pattern.sub(rf"\1{_SECRET}", text)
    text = _ADDRESS.sub(EMAIL, text) if "@" in text or "%40" in text else text
    return _LONG_RUN.sub(lambda run: _SECRET if _looks_random(run[0]) else run[0], text)


def _looks_random(run: str) -> bool:
    """Paths and identifiers are made of words, which seldom change between letters, capitals and digits."""
    changes = len(_CHANGE_OF_KIND.findall(run))
    return changes >= len(run) / 5 and (run.isalnum() or not run.islower())
