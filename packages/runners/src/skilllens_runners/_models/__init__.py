"""Runners that talk to a model API: one prompt, tool box, loop and retry layer over each library."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial

from skilllens_records import RunnerSettings
from skilllens_schema import UserError

from .._protocol import Capabilities, Runner, RunnerPlugin
from .loop import FrameworkRunner
from .prices import why_unpriced
from .providers import endpoint_of


@asynccontextmanager
async def _open_pydantic_ai(settings: RunnerSettings) -> AsyncIterator[Runner]:
    from .pydantic_ai import PydanticAiEndpoint

    async with aclosing(PydanticAiEndpoint(settings)) as endpoint:
        yield FrameworkRunner(endpoint, settings)


@asynccontextmanager
async def _open_langchain(settings: RunnerSettings) -> AsyncIterator[Runner]:
    try:
        from .langchain import LangChainEndpoint
    except ImportError as error:
        raise UserError(
            f"runner 'langchain' needs the langchain extra ({error}); "
            "install again from your source, as 'skilllens[langchain] @ URL'"
        ) from error

    async with aclosing(LangChainEndpoint(settings)) as endpoint:
        yield FrameworkRunner(endpoint, settings)


_CAPABILITIES = Capabilities(reads_model=True, continues=True, gives_shell=True)
LANGCHAIN = RunnerPlugin(
    _CAPABILITIES,
    _open_langchain,
    why_unpriced,
    endpoint=partial(endpoint_of, langchain=True),
)
PYDANTIC_AI = RunnerPlugin(_CAPABILITIES, _open_pydantic_ai, why_unpriced, endpoint=endpoint_of)
