"""Other languages' regular expressions, in Python's syntax."""

import re

_SET = r"\[\^?+\]?+(?:\\.|\[:\w+:\]|[^\]\\])*+\]?"
_JAVASCRIPT = re.compile(
    r"\\k<(\w+)>|\\.|\[\^\]|\[(?:\\.|\[:\w+:\]|[^\]\\])*+\]?|\(\?<(?=[A-Za-z_])|\$", re.DOTALL
)
_LEADING_FLAGS = re.compile(r"\(\?([ims]+)\)")
_INLINE = re.compile(
    rf"\\Q.*?(?:\\E|\Z)|\\k<\w+>|\\.|{_SET}|\(\?[ims-]+\)|\(\?<(?=[A-Za-z_])|[()|]", re.DOTALL
)


def from_javascript(pattern: str, flags: str = "") -> str:
    """Flags may also lead the pattern, as in `(?i)`."""
    if leading := _LEADING_FLAGS.match(pattern):
        pattern, flags = pattern[leading.end() :], flags + leading[1]
    spelling = {"[^]": r"[\s\S]", "(?<": "(?P<", "$": "$" if "m" in flags else r"\Z"}
    body = _JAVASCRIPT.sub(
        lambda token: f"(?P={token[1]})" if token[1] else spelling.get(token[0], token[0]), pattern
    )
    # JavaScript's \w and \d are ASCII, but it folds the case of any letter.
    return f"(?{''.join(sorted(set(flags) & set('ims')))}{'' if 'i' in flags else 'a'}){body}"


def from_go_or_dotnet(pattern: str) -> str:
    """There a flag may stand anywhere, and lasts to the end of its group."""
    flags_by_group: list[list[str]] = [[]]

    def respell(found: re.Match[str]) -> str:
        token, flags = found[0], flags_by_group[-1]
        if token.startswith("(?") and token.endswith(")"):
            flags.append(f"{token[:-1]}:")
            return flags[-1]
        if token.startswith("("):
            flags_by_group.append([])
            return token.replace("<", "P<")
        if token == ")" and len(flags_by_group) > 1:
            return ")" * len(flags_by_group.pop()) + token
        if token == "|":
            return ")" * len(flags) + token + "".join(flags)
        if token.startswith(r"\Q"):
            return re.escape(token[2:].removesuffix(r"\E"))
        return f"(?P={token[3:-1]})" if token.startswith(r"\k<") else r"\Z" if token == r"\z" else token

    return _INLINE.sub(respell, pattern) + ")" * len(flags_by_group[0])
