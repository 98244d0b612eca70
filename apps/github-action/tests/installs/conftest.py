import asyncio
from pathlib import Path

import pytest
import rattler

PREFIX = Path(__file__).parents[4] / ".cache" / "linters"


@pytest.fixture(scope="session")
def linters():
    """The folder that holds actionlint and shellcheck. rattler fetches from conda-forge where there is no conda."""

    async def install():
        found = await rattler.solve(
            ["conda-forge"],
            ["actionlint==1.7.12", "shellcheck==0.11.0"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(found, PREFIX, show_progress=False)

    asyncio.run(install())
    return PREFIX / "bin"
