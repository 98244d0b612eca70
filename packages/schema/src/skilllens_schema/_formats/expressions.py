"""Short Python and JavaScript expressions about the reply, as assertions. Nothing is ever evaluated."""

import ast
import re
import warnings

from msgspec.structs import replace

from .._model.case import Assertion, Source
from .._parsing.validity import pattern_problem
from .building import all_of, any_of, negation, text_check

_JAVASCRIPT = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|&&|\|\||===?|!==?|!|^\s*return\b|;\s*$""")
_AS_PYTHON = {"&&": " and ", "||": " or ", "!": " not ", "===": "==", "==": "==", "!==": "!=", "!=": "!="}
_LONGEST = 2_000


class _Unknown(Exception):
    """The expression is beyond the few forms that we read."""


def from_python(expression: str, source: Source) -> Assertion | None:
    """`None` unless it is built of `len(output)`, `"text" in output`, `re.search` and `and`, `or` and `not`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(expression.strip()[:_LONGEST], mode="eval")
        return _Reading(source).claim(tree.body) if len(expression) <= _LONGEST else None
    except (_Unknown, SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def from_javascript(expression: str, source: Source) -> Assertion | None:
    """The same for `output.length` and `output.includes("text")`."""
    # `!` binds tighter than a comparison, and `not` looser.
    if re.search(r"!\s*output\.length", expression):
        return None
    return from_python(
        _JAVASCRIPT.sub(lambda token: token[1] or _AS_PYTHON.get(token[0], ""), expression), source
    )


class _Reading:
    def __init__(self, source: Source) -> None:
        self._source = source

    def claim(self, node: ast.expr) -> Assertion:
        match node:
            case ast.BoolOp(op, values):
                return (all_of if isinstance(op, ast.And) else any_of)(map(self.claim, values))
            case ast.UnaryOp(ast.Not(), operand):
                return negation(self.claim(operand))
            case ast.Compare(ast.Constant(str(phrase)), [ast.In() | ast.NotIn() as op], [text]):
                found = self._contains(phrase, text)
                return found if isinstance(op, ast.In) else negation(found)
            case ast.Call(ast.Attribute(text, "includes"), [ast.Constant(str(phrase))], []):
                return self._contains(phrase, text)
            case ast.Compare(ast.Call() as search, [ast.IsNot() | ast.Is() as op], [ast.Constant(None)]):
                return self.claim(search) if isinstance(op, ast.IsNot) else negation(self.claim(search))
            case ast.Compare(measure, [op], [ast.Constant(int(number))]):
                return self._size(ast.unparse(measure), op, number)
            case ast.Call(ast.Name("bool"), [inner], []):
                return self.claim(inner)
            case ast.Call(
                ast.Attribute(ast.Name("re"), "search"),
                [ast.Constant(str(pattern)), ast.Name("output"), *flags],
                [],
            ):
                return self._search(pattern, [ast.unparse(flag) for flag in flags])
        raise _Unknown

    def _contains(self, phrase: str, text: ast.expr) -> Assertion:
        is_folded = (
            ast.unparse(text) in ("output.lower()", "output.toLowerCase()") and phrase == phrase.lower()
        )
        if not is_folded and ast.unparse(text) != "output":
            raise _Unknown
        return text_check("contains", phrase, ignore_case=is_folded, source=self._source)

    def _search(self, pattern: str, flags: list[str]) -> Assertion:
        if flags not in ([], ["re.I"], ["re.IGNORECASE"]) or pattern_problem(pattern):
            raise _Unknown
        return text_check("regex", pattern, ignore_case=bool(flags), source=self._source)

    def _size(self, measure: str, op: ast.cmpop, number: int) -> Assertion:
        # Each comparison is "at least so many", or the opposite of that.
        forms = {ast.Gt: (1, False), ast.GtE: (0, False), ast.Lt: (0, True), ast.LtE: (1, True)}
        if type(op) not in forms:
            raise _Unknown
        more, negated = forms[type(op)]
        if measure in ("len(output)", "output.length"):
            claim = Assertion("length", options={"min": number + more}, source=self._source)
        elif measure == "len(output.split())":
            claim = self._search(rf"\A\s*+(?:\S++\s*+){{{number + more}}}", [])
        else:
            raise _Unknown
        return replace(claim, negated=negated)
