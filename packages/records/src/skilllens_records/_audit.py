"""What the audits find. Field names are the keys of their JSON."""

from typing import Literal

from msgspec import Struct


class AuditFinding(Struct, frozen=True, kw_only=True):
    skill_name: str
    case_name: str
    code: Literal["idle-passes", "echo-passes", "solution-fails", "unchecked", "errored"]
    message: str
    place: str = ""


class SuiteAudit(Struct, frozen=True, kw_only=True):
    cases: int
    with_solution: int
    findings: tuple[AuditFinding, ...]
    undecided: tuple[AuditFinding, ...]
    """Cases of which the audit could not tell, for want of a judge or of consent to run scripts, or after an error."""


class Rate(Struct, frozen=True):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


class Confusion(Struct, frozen=True):
    """A judge's verdicts, with the labels taken for the truth."""

    true_passes: int = 0
    false_fails: int = 0
    false_passes: int = 0
    true_fails: int = 0


class Disagreement(Struct, frozen=True, kw_only=True):
    name: str
    statement: str
    reply: str
    judge_passed: bool
    evidence: str


class JudgeFigures(Struct, frozen=True, kw_only=True):
    """One judge. A figure is `None` if nothing measured it."""

    judge: str
    counts: Confusion = Confusion()
    unanswered: int = 0
    """Questions that got no usable verdict. They are in no figure."""
    agreement: Rate | None = None
    kappa: Rate | None = None
    false_pass_rate: Rate | None = None
    """How often it passes what was labelled a fail."""
    false_fail_rate: Rate | None = None
    unlabelled: int = 0
    pass_rate: float | None = None
    corrected_pass_rate: Rate | None = None
    """These two are of the unlabelled statements: as judged, and after allowing for the judge's errors."""
    changes_its_mind: Rate | None = None
    """The share of statements on which three identical requests did not all agree."""
    passes_empty: Rate | None = None
    passes_claim: Rate | None = None
    """Of statements that ask for something: the share met by an empty reply, and by one that only claims success."""
    disagreements: tuple[Disagreement, ...] = ()


class JudgeAudit(Struct, frozen=True, kw_only=True):
    labels: int
    judges: tuple[JudgeFigures, ...]
    notes: tuple[str, ...] = ()
