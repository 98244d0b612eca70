"""Claims that are made of other assertions, and count as one."""

from typing import Annotated, Any

from msgspec import Meta

from .kind import CheckKind, Evidence

Assertions = Annotated[tuple[Any, ...], "assertions"]


class _Group(CheckKind, frozen=True, kw_only=True):
    takes_file = "never"

    assertions: Annotated[Assertions, Meta(min_length=1, description="The parts.")]

    def shown_options(self) -> list[str]:
        return [f"{len(self.assertions)} parts"]


class AllOf(_Group, frozen=True, kw_only=True):
    """Each of the `assertions` holds."""

    async def problem(self, evidence: Evidence) -> str | None:
        found = [await evidence.problem_with(each) for each in self.assertions]
        return f"has a part that failed: {'; '.join(filter(None, found))}" if any(found) else None


class AnyOf(_Group, frozen=True, kw_only=True):
    """At least one of the `assertions` holds."""

    async def problem(self, evidence: Evidence) -> str | None:
        found = []
        for each in self.assertions:
            if (problem := await evidence.problem_with(each)) is None:
                return None
            found.append(problem)
        return f"has no part that held: {'; '.join(found)}"
