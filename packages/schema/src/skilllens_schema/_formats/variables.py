"""Environment variables that a case gives to the agent's processes."""

from .._parsing.reader import Reader
from .._parsing.tree import Node


def read_variables(reader: Reader, node: Node | None) -> dict[str, str]:
    variables = {
        name: reader.text(value, f"`{name}`") for name, value in reader.mapping(node, "`env`").items()
    }
    for name, value in variables.items():
        if node and (not name.isidentifier() or "\0" in value):
            reader.error(
                node.key(name), "bad-value", f"{name!r} cannot be a variable", "use letters, digits and `_`"
            )
    return variables
