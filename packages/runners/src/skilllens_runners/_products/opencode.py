"""OpenCode."""

import json
import re
from typing import Any

from .._protocol import RunnerFault
from .headless import headless_plugin
from .mocks import SERVER_NAME
from .preset import Preset
from .setup import Setup
from .trace import Trace

_CONFIG = "OPENCODE_CONFIG_CONTENT"
_OWN_COMMANDS = ("init", "review")


def _prepare(setup: Setup) -> list[str]:
    setup.env.setdefault("OPENCODE_DISABLE_AUTOUPDATE", "1")
    arguments = ["--model", setup.model] if setup.model else []
    if setup.answers_question:
        setup.env |= {"OPENCODE_PERMISSION": '{"*": "deny"}', "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1"}
    if setup.mock_server:
        setup.env[_CONFIG] = _with_server(setup.env.get(_CONFIG) or "{}", setup.mock_server)
    return arguments


def _can_invoke(name: str, text: str) -> bool:
    """Its own commands shadow a skill, and a command is a template: `$1` in a skill would swallow the task."""
    return name not in _OWN_COMMANDS and not re.search(r"\$\d|!`", text)


def _with_server(content: str, command: tuple[str, ...]) -> str:
    try:
        config = json.loads(content)
        config.setdefault("mcp", {})[SERVER_NAME] = {"type": "local", "command": command}
    except (ValueError, TypeError, AttributeError) as error:
        raise RunnerFault(
            f"the mock tools cannot be added to {_CONFIG}, which must be a plain JSON object: {error}"
        ) from error
    return json.dumps(config)


PRESET = Preset(
    # With a title given, it asks no model for one.
    command=("opencode", "run", "--format", "json", "--pure", "--auto", "--title", "skill-lens"),
    install="npm install -g opencode-ai",
    trust="every tool that its configuration does not deny runs without asking",
    invoke="{task}",  # `--command` loads the skill; `/name` would reach the model as plain text.
    can_invoke=_can_invoke,
    credentials=(
        *("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENCODE_API_KEY", "OPENROUTER_API_KEY"),
        *("GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", _CONFIG),
    ),
    variables=("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL", "OPENCODE_DISABLE_*", "OPENCODE_MODELS_URL"),
    background_hosts=("models.opencode.ai", "registry.npmjs.org"),
    prepare=_prepare,
    opening=lambda setup: ["--command", setup.forced_skill] if setup.forced_skill else [],
    resume=lambda session: ["--session", session],
)


class OpenCodeTrace(Trace):
    def read(self, event: dict[str, Any]) -> None:
        self.session_id = self.session_id or event.get("sessionID", "")
        match event:
            case {"type": "step_start"}:
                self.ended = False
            case {"type": "text", "part": {"text": text}} if text.strip():
                self.said(text)
            case {"type": "tool_use", "part": part}:
                self._tool(part)
            case {"type": "step_finish", "part": part}:
                self._step(part)
            case {"type": "error", "error": {"name": "ContentFilterError"}}:
                self.finished("content_filter")
            case {"type": "error", "error": error}:
                details = error.get("data") or {}
                self.failure = self.fault(details.get("message") or error, details.get("statusCode"))

    def _tool(self, part: dict[str, Any]) -> None:
        state = part["state"]
        failed = state["status"] == "error"
        # A provider may repeat a call's id, but the part's own is unique.
        self.called(part["id"], part["tool"], state.get("input"))
        self.answered(part["id"], state.get("error" if failed else "output"), failed=failed)
        if failed and any(
            words in state["error"] for words in ("rejected permission", "rule which prevents")
        ):
            self.conversation.notes.append(f"the tool {part['tool']} was denied")

    def _step(self, part: dict[str, Any]) -> None:
        """It prints no result: the end is a step that calls no more tools."""
        self.ended = part["reason"] != "tool-calls"
        counts = part["tokens"]
        spent = counts["input"] + counts["output"] + counts["reasoning"] + sum(counts["cache"].values())
        self.tokens = (self.tokens or 0) + spent
        self.cost_usd = (self.cost_usd or 0) + part["cost"]
        self.finished(part["reason"].replace("-", "_"))
        if self.failure:
            # Left alone, it would ask again without end, and each request is paid for.
            raise self.failure


PLUGIN = headless_plugin(PRESET, OpenCodeTrace)
