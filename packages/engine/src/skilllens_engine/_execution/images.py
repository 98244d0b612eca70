"""A run's images are made before it begins, since their digests say which stored trials still serve."""

from msgspec.structs import replace

from skilllens_runners._internal import image_of
from skilllens_sandbox import ContainerFailed

from .._planning.plan import Plan
from .._planning.subjects import Subject


async def with_images(plan: Plan) -> Plan:
    """A case whose image cannot be had is errored with the engine's log. A regrade needs no image."""
    if plan.replays is not None or not any(each.candidate.container for each in plan.subjects):
        return plan
    return replace(plan, subjects=tuple([await _with_image(plan, each) for each in plan.subjects]))


async def _with_image(plan: Plan, subject: Subject) -> Subject:
    if not subject.candidate.container or subject.case.problem:
        return subject
    try:
        image = await image_of(plan.contents.fill(subject.candidate))
    except ContainerFailed as failure:
        return replace(subject, case=replace(subject.case, problem=str(failure)))
    # Another arm's image differs from this one only by its skill, which its fingerprint has.
    return replace(subject, arms=tuple(replace(arm, image_digest=image.id) for arm in subject.arms))
