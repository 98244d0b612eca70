"""Claude Code."""

from typing import Any

import msgspec

from skilllens_records import Hook, Stop

from .headless import headless_plugin
from .mocks import SERVER_NAME
from .preset import Preset
from .stage import Stage
from .trace import Trace

# An allowlist, because Claude Code refuses to skip permissions as root.
_ALLOWED = (
    f"Skill,Bash,Read,Write,Edit,Glob,Grep,NotebookEdit,Task,Agent,WebFetch,WebSearch,mcp__{SERVER_NAME}"
)
_TOKEN_KEYS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def _prepare(stage: Stage) -> list[str]:
    stage.env.setdefault("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    arguments = ["--model", stage.model] if stage.model else []
    if stage.judging:
        arguments += ["--tools", "", "--disable-slash-commands"]
    if stage.mock_server:
        server = {"command": stage.mock_server[0], "args": stage.mock_server[1:]}
        arguments += [
            "--mcp-config",
            stage.write_json(stage.scratch / "mcp.json", {"mcpServers": {SERVER_NAME: server}}),
        ]
    return arguments


PRESET = Preset(
    command=(
        *("claude", "-p", "--output-format", "stream-json", "--verbose", "--include-hook-events"),
        *("--setting-sources", "project", "--no-session-persistence", "--strict-mcp-config"),
        *("--permission-mode", "dontAsk", "--allowedTools", _ALLOWED),
    ),
    install="npm install -g @anthropic-ai/claude-code",
    trust="shell, file and web tools run without asking",
    skills_dirs=(".claude/skills",),
    invoke="/{name} {task}",
    credentials=("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_*"),
    variables=("ANTHROPIC_*", "CLAUDE_CODE_MAX_*"),
    prepare=_prepare,
)


class ClaudeTrace(Trace):
    def read(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "system", "subtype": "init", "skills": list(names)}:
                self.found_skills(names)
            case {"type": "system", "subtype": "api_retry", "error_status": 401 | 402 | 403 | 404 as status}:
                # Left alone, it would retry a rejected key for three minutes.
                raise self.fault(event.get("error"), status)
            case {"type": "system", "subtype": "hook_response"}:
                self.conversation.hooks.append(_hook(event))
            case {"type": "assistant" | "user", "message": {"content": list()} as message}:
                self._message(
                    message, is_reply=event["type"] == "assistant" and not event.get("parent_tool_use_id")
                )
            case {"type": "result"} if not event.get("parent_tool_use_id"):
                self._result(event)

    def _message(self, message: dict[str, Any], *, is_reply: bool) -> None:
        if is_reply and message.get("model") not in (None, "<synthetic>"):
            self.served(message["model"])
        for block in message["content"]:
            match block:
                case {"type": "text", "text": text} if is_reply:
                    self.said(text)
                case {"type": "tool_use"}:
                    self.called(block["id"], block["name"], block.get("input"))
                case {"type": "tool_result"}:
                    self.answered(
                        block["tool_use_id"], block.get("content"), failed=bool(block.get("is_error"))
                    )

    def _result(self, event: dict[str, Any]) -> None:
        """Background tasks can leave several results. The last is the run's own, and decides."""
        conversation = self.conversation
        self.ended, self.failure, conversation.stop = True, None, None
        self.tokens = sum(
            each.get(key) or 0 for each in (event.get("modelUsage") or {}).values() for key in _TOKEN_KEYS
        )
        self.cost_usd = event.get("total_cost_usd")
        conversation.notes += [
            f"the tool {each['tool_name']} was denied" for each in event.get("permission_denials") or ()
        ]
        if event.get("subtype") == "error_max_turns":
            conversation.stop = Stop("max_turns", "stopped at Claude Code's turn limit")
        elif event.get("is_error") or event.get("subtype") != "success":
            reason = event.get("result") or event.get("errors") or event.get("subtype")
            self.failure = self.fault(reason, event.get("api_error_status"))
        elif not conversation.model:
            # A prompt that it takes for a command of its own is answered without the model.
            self.failure = self.fault(f"it asked no model, and said: {event.get('result')}")
        else:
            conversation.output = msgspec.convert(event.get("result") or "", str)


def _hook(event: dict[str, Any]) -> Hook:
    texts = {key: event.get(key) or "" for key in ("outcome", "stdout", "stderr")}
    texts |= {key: event.get(f"hook_{key}") or "" for key in ("name", "event")}
    return msgspec.convert(texts | {"exit_code": event.get("exit_code")}, Hook)


PLUGIN = headless_plugin(PRESET, ClaudeTrace)
