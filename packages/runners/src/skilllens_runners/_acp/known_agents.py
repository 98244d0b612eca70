"""What the protocol leaves open, for the agents that we know."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from skilllens_records import RunnerSettings

from .._products.mocks import SERVER_NAME
from .._products.preset import Preset
from .._products.setup import Setup

_TRUST = "whatever the agent does without asking, and what it asks for inside the workspace"
_UNASKED = "; inside the sandbox it asks nothing"
_PERMISSIVE_TRUST = "every request for permission is granted"


@dataclass(frozen=True, kw_only=True)
class KnownAgent:
    """The defaults suit an agent that we do not know."""

    product: str = ""
    """The module whose preset names the credentials, the variables and the skills folder."""
    invoke: str = ""
    variables: tuple[str, ...] = ()
    modes: tuple[str, ...] = ("default",)
    """Modes in which it asks the client, best first."""
    judge_modes: tuple[str, ...] = ()
    sandboxed_modes: tuple[str, ...] = ()
    """Modes for an agent whose own sandbox cannot start inside ours, so that its shell calls would all fail."""
    prepare: Callable[[Setup], list[str]] = lambda _: []
    session_meta: Callable[[Setup], dict[str, Any]] = lambda _: {}
    takes_session_servers: bool = True
    counts_whole_turn: bool = True
    counts_whole_session: bool = False
    """The tokens that it reports for a turn include the earlier turns."""
    lists_aliases: bool = False
    """Its list of models holds names such as `opus`, which mean another model after each release."""
    resumes_replies: bool = False
    """It goes on with a cut reply in a new message, so only a call ends what it says."""
    why_unpriced: str = ""
    notice_prefixes: tuple[str, ...] = ()
    """Each starts a message chunk that is the product's notice, and not the model's words."""
    error_prefix: str = ""
    """Starts a last message chunk that reports a failure, although the turn ends normally."""

    def modes_for(self, setup: Setup) -> tuple[str, ...]:
        if setup.answers_question:
            return (*self.judge_modes, *self.modes)
        return (*self.sandboxed_modes, *self.modes) if setup.sandboxed else self.modes

    def preset(self, *, permissive: bool) -> Preset:
        base = Preset(command=(), trust="", skills_dirs=(".agents/skills", ".claude/skills"))
        if self.product:
            base = resolve_name(f"skilllens_runners._products.{self.product}:PRESET")
        return replace(
            base,
            command=(),
            install="",
            trust=(_PERMISSIVE_TRUST if permissive else _TRUST) + (_UNASKED if self.sandboxed_modes else ""),
            invoke=self.invoke,
            variables=(*base.variables, *self.variables),
            why_unpriced=self.why_unpriced,
            prepare=self.prepare,
        )


def _claude_session(setup: Setup) -> dict[str, Any]:
    options = {"settingSources": ["project"], "strictMcpConfig": True, "persistSession": False}
    no_tools: dict[str, Any] = {"tools": []} if setup.answers_question else {}
    # Only its own events list the skills that it found, show it retrying a rejected key, and say how a reply ended.
    events = [{"type": "system", "subtype": subtype} for subtype in ("init", "api_retry")]
    events.append({"type": "result"})
    return {"claudeCode": {"options": options | no_tools, "emitRawSDKMessages": events}}


def _prepare_codex(setup: Setup) -> list[str]:
    config = json.loads(setup.env.get("CODEX_CONFIG") or "{}")
    # Left alone, it shows the model each skill's name without its description.
    config.setdefault("features", {}).setdefault("omit_skill_descriptions", False)
    if setup.answers_question:
        config["features"] |= {"shell_tool": False, "view_image": False, "multi_agent": False}
        config["web_search"] = "disabled"
    setup.env["CODEX_CONFIG"] = json.dumps(config)
    if setup.home:
        # Signing in stores the key, so it is never done in the user's own home.
        setup.env.setdefault("DEFAULT_AUTH_REQUEST", json.dumps({"methodId": "api-key"}))
    return []


def _prepare_copilot(setup: Setup) -> list[str]:
    if not setup.mock_server:
        return []
    server = {"command": setup.mock_server[0], "args": setup.mock_server[1:], "tools": ["*"]}
    return ["--additional-mcp-config", json.dumps({"mcpServers": {SERVER_NAME: server}})]


def _prepare_opencode(setup: Setup) -> list[str]:
    # None of its modes asks.
    setup.env.setdefault("OPENCODE_PERMISSION", json.dumps({"*": "ask"}))
    setup.env.setdefault("OPENCODE_DISABLE_AUTOUPDATE", "1")
    return []


_NO_COST = "this agent reports no cost over ACP"
_KNOWN_AGENTS = {
    "claude": KnownAgent(
        product="claude_code",
        invoke="/{name} {task}",
        session_meta=_claude_session,
        lists_aliases=True,
        resumes_replies=True,
    ),
    "codex": KnownAgent(
        product="codex",
        invoke="${name} {task}",
        variables=("CODEX_CONFIG", "MODEL_PROVIDER"),
        modes=("workspace-write", "auto"),
        judge_modes=("read-only",),
        sandboxed_modes=("agent-full-access", "full-access"),
        prepare=_prepare_codex,
        why_unpriced=_NO_COST,
        notice_prefixes=("Warning: ",),
    ),
    "copilot": KnownAgent(
        product="copilot",
        invoke="/{name} {task}",
        prepare=_prepare_copilot,
        takes_session_servers=False,
        counts_whole_session=True,
        why_unpriced=_NO_COST,
        notice_prefixes=("Info: Request failed",),
        error_prefix="Error: ",
    ),
    "opencode": KnownAgent(
        product="opencode",
        invoke="/{name} {task}",
        prepare=_prepare_opencode,
        counts_whole_turn=False,
        why_unpriced=_NO_COST,
    ),
    "gemini": KnownAgent(product="gemini", why_unpriced=_NO_COST),
}


def known_agent(settings: RunnerSettings) -> KnownAgent:
    """By the program or package that the command names, else by the runner's name."""
    command = settings.product.command if settings.product else ()
    # The value of `--model claude-x` says nothing of the program.
    programs = [
        word for before, word in zip(("", *command), command, strict=False) if "--model" not in before + word
    ]
    names = (*(Path(word).name for word in programs), settings.own_name)
    words = (word for name in names for word in re.findall("[a-z]+", name.lower()))
    return next((_KNOWN_AGENTS[word] for word in words if word in _KNOWN_AGENTS), KnownAgent())
