"""Any agent that speaks the Agent Client Protocol."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from skilllens_records import Product, RunnerSettings

from .._products.environment import endpoint
from .._protocol import Capabilities, Runner, RunnerPlugin
from .known_agents import known_agent


@asynccontextmanager
async def _open(settings: RunnerSettings) -> AsyncIterator[Runner]:
    from .runner import AcpRunner

    yield AcpRunner(settings)


async def _describe(settings: RunnerSettings) -> Product:
    from .runner import AcpRunner

    return await AcpRunner(settings).describe()


PLUGIN = RunnerPlugin(
    Capabilities(own_tools=True, is_product=True, continues=True),
    _open,
    lambda settings: known_agent(settings).why_unpriced,
    _describe,
    lambda settings: endpoint(known_agent(settings).preset(permissive=False), settings),
    lambda settings: known_agent(settings).preset(permissive=False).lacks,
)
