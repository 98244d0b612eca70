"""What one process of a product is started with."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skilllens_records import ProductSettings, RunnerSettings


@dataclass(kw_only=True)
class Setup:
    """A preset reads it, and adds the variables and files that its product needs."""

    settings: RunnerSettings
    env: dict[str, str]
    workspace: Path
    scratch: Path
    """For files that the product is told about by path. It is removed with the session."""
    home: Path | None
    """`None` without a sandbox, where the product runs in the user's own home and nothing may be written there."""
    answers_question: bool = False
    """It is a judge or the like, which gets no tools and no skills."""
    has_user: bool = False
    """Somebody answers the agent's questions."""
    forced_skill: str = ""
    """The name of the delivered skill, if the case has it loaded."""
    mock_server: tuple[str, ...] = ()
    """The command of the MCP server with the case's mock tools, if it has any."""

    @property
    def model(self) -> str:
        return self.settings.model

    @property
    def product(self) -> ProductSettings:
        return self.settings.product or ProductSettings()

    @property
    def sandboxed(self) -> bool:
        return self.home is not None

    def write_json(self, path: Path, content: Any) -> str:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(content))
        return str(path)
