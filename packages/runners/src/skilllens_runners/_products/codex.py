"""Codex."""

import json
import re
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from skilllens_records import RunnerSettings, Usage

from .._models.prices import how_to_price
from .._protocol import RunnerFault
from .delivery import folder_name
from .headless import headless_plugin
from .mocks import SERVER_NAME
from .preset import Preset, RunProduct
from .setup import Setup
from .trace import Trace, list_price

_JUDGE_SETTINGS = {
    "web_search": "disabled",
    "skills.include_instructions": False,
    **{f"features.{name}": False for name in ("shell_tool", "view_image", "multi_agent", "goals", "apps")},
}


def _prepare(setup: Setup) -> list[str]:
    # `codex exec` reads only CODEX_API_KEY, which would also displace a login.
    if not _has_credential(setup.env) and (key := setup.env.get("OPENAI_API_KEY")):
        setup.env["CODEX_API_KEY"] = key
    arguments = ["--sandbox", _sandbox(setup), *(["--model", setup.model] if setup.model else [])]
    for key, value in _settings(setup).items():
        # These values read the same in JSON and in TOML.
        arguments += ["--config", f"{key}={json.dumps(value, ensure_ascii=False)}"]
    return arguments


def _has_credential(env: dict[str, str]) -> bool:
    folder = env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex")
    return bool(env.get("CODEX_API_KEY")) or Path(folder, "auth.json").exists()


def _sandbox(setup: Setup) -> str:
    if setup.answers_question:
        return "read-only"
    # Where its own sandbox cannot start inside ours, shell calls fail and leave no event.
    return "danger-full-access" if setup.sandboxed else "workspace-write"


async def _check_own_sandbox(setup: Setup, run: RunProduct) -> None:
    """Without ours it uses its own, which is bwrap too. Where that cannot start, its shell fails unseen."""
    bypassed = "--dangerously-bypass-approvals-and-sandbox" in setup.product.args
    # A command of the user's own may know no `sandbox`.
    if setup.sandboxed or setup.answers_question or bypassed or setup.product.command:
        return
    done = await run("sandbox", "--", "true")
    said = [line for line in done.stderr.decode(errors="replace").splitlines() if "bwrap" in line]
    if done.exit_code and said:
        raise RunnerFault(
            f"setup error: Codex's own sandbox cannot start, so every shell call would fail ({said[-1]}); "
            "allow user namespaces: on Ubuntu, load the AppArmor profile bwrap-userns-restrict, "
            "or set kernel.apparmor_restrict_unprivileged_userns=0",
            fatal=True,
            setup=True,
        )


def _settings(setup: Setup) -> dict[str, Any]:
    # By default the model gets only the names of skills, and a trigger rate would ignore the description.
    settings: dict[str, Any] = {"features.omit_skill_descriptions": False, "approval_policy": "never"}
    if setup.home:
        # A fresh home would fetch the plug-in catalogue, and wait on analytics, in every trial.
        settings |= {"features.plugins": False, "analytics.enabled": False}
    if url := setup.env.get("OPENAI_BASE_URL"):
        # It ignores this variable, and would send a gateway's key to OpenAI.
        settings["openai_base_url"] = url
    if setup.answers_question:
        settings |= _JUDGE_SETTINGS
    if setup.mock_server:
        server = {
            "command": setup.mock_server[0],
            "args": setup.mock_server[1:],
            "required": True,
            "default_tools_approval_mode": "approve",
        }
        settings |= {f"mcp_servers.{SERVER_NAME}.{key}": value for key, value in server.items()}
    return settings


PRESET = Preset(
    command=("codex", "exec", "--json", "--skip-git-repo-check", "--ephemeral"),
    install="npm install -g @openai/codex",
    trust="shell, file and web tools run without asking",
    invoke="${name} {task}",
    credentials=("CODEX_API_KEY", "OPENAI_API_KEY"),
    variables=("OPENAI_BASE_URL", "OPENAI_ORGANIZATION", "OPENAI_PROJECT"),
    certificate_variables=("CODEX_CA_CERTIFICATE",),
    login_hosts=lambda _: ("chatgpt.com", "auth.openai.com"),
    background_hosts=("chatgpt.com", "github.com", "api.github.com"),
    signs_in_at_any_base_url=True,
    check_setup=_check_own_sandbox,
    prepare=_prepare,
    forgetting=("--ephemeral",),
    resume=lambda thread: ["resume", thread, "-"],
    counts_whole_session=True,
    lacks=("read", "search", "skill", "ask"),
)


class CodexTrace(Trace):
    def read(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "thread.started", "thread_id": thread}:
                self.session_id = thread
            case {"type": "item.started" | "item.completed" as kind, "item": item}:
                self._item(item, is_complete=kind == "item.completed")
            case {"type": "turn.completed"}:
                self.ended = True
                self._count(event.get("usage") or {})
            case {"type": "turn.failed"}:
                self.ended = True
                if reason := incomplete_reason(event["error"]["message"]):
                    self.finished(reason)
                else:
                    self.failure = self.fault(event["error"]["message"])
            case {"type": "error", "message": str(message)} if "status 401" in message:
                # Left alone, it would send a rejected key five more times.
                raise self.fault(message)

    def _item(self, item: dict[str, Any], *, is_complete: bool) -> None:
        if call := _call(item):
            name, arguments, result = call
            self.called(item["id"], name, arguments)
            if is_complete:
                self.answered(item["id"], result, failed=item.get("status") in ("failed", "declined"))
            if item.get("status") == "declined":
                self.conversation.notes.append(f"the tool {name} was denied")
        elif is_complete and item["type"] == "agent_message":
            self.said(item["text"])
        elif is_complete and item["type"] == "error":
            skill = self.conversation.trial.skill
            if skill and f"/{folder_name(skill)}/SKILL.md" in item["message"]:
                message = f"setup error: {self.runner} could not load the skill: {item['message']}"
                raise RunnerFault(message, setup=True)
            self.conversation.notes.append(f"{self.runner} warned: {item['message']}")

    def _count(self, usage: dict[str, int]) -> None:
        """The input count already holds the cached tokens, and the output count the reasoning."""
        sent, received = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
        self.tokens = sent + received
        if self.setup.model:
            cached = usage.get("cached_input_tokens", 0)
            self.cost_usd = list_price(
                self.setup.model,
                self.setup.settings.price,
                input_tokens=sent,
                cached_tokens=cached,
                output_tokens=received,
            )

    def usage(self) -> Usage:
        usage = super().usage()
        if usage.tokens and not usage.cost_usd:
            return replace(usage, cost_note=_why_unpriced(self.setup.settings) or usage.cost_note)
        return usage


def incomplete_reason(message: str) -> str:
    """The Responses API's reason for an incomplete reply, which Codex gives only inside its error."""
    found = re.search(r"Incomplete response returned, reason: (\w+)", message)
    return found[1] if found else ""


def _call(item: dict[str, Any]) -> tuple[str, Any, Any] | None:
    """The name, arguments and result of an item that is a tool call."""
    match item["type"]:
        case "command_execution":
            return "command_execution", {"command": item["command"]}, item.get("aggregated_output")
        case "mcp_tool_call":
            result = (item.get("error") or {}).get("message") or item.get("result")
            return f"mcp__{item['server']}__{item['tool']}", item.get("arguments"), result
        case "file_change":
            return "file_change", {"changes": item["changes"]}, None
        case "web_search":
            return "web_search", {"query": item.get("query")}, item.get("results")
        case "collab_tool_call":
            return item["tool"], {"prompt": item.get("prompt")}, item.get("agents_states")
    return None


def _why_unpriced(settings: RunnerSettings) -> str:
    if not settings.model:
        return "Codex reports neither its cost nor its model; name the model to get its list price"
    if list_price(settings.model, settings.price, input_tokens=1, cached_tokens=0, output_tokens=1) is None:
        return f"Codex reports no cost, and no list price is known for {settings.model}; {how_to_price(settings.model)}"
    return ""


PLUGIN = replace(headless_plugin(PRESET, CodexTrace), why_unpriced=_why_unpriced)
