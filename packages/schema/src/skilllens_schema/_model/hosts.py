"""How a host is written in `allow_hosts`, and in a case that requires one."""

import re

_HOST = re.compile(r"(?:\*|(?:\*\.)?[\w-][\w.-]{0,250}|\[[0-9a-fA-F:.]{2,45}\])(?::([0-9]{1,5}))?", re.ASCII)
HOST_ADVICE = "write it like example.com, *.example.com or localhost:8000, without http:// or a path"


def is_host(text: str) -> bool:
    found = _HOST.fullmatch(text)
    return found is not None and 0 < int(found[1] or 1) < 2**16
