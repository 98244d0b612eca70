"""Claude Code."""

import os
from collections.abc import Mapping
from typing import Any

import msgspec
import trio

from skilllens_records import Hook, ProductSettings, SkillSnapshot, Stop

from .._finish import finish_of
from .._reasoning import without_reasoning
from .headless import headless_plugin
from .mocks import SERVER_NAME
from .preset import Preset
from .setup import Setup
from .trace import Trace, text_of

# An allowlist, because Claude Code refuses to skip permissions as root.
_ALLOWED = (
    f"Skill,Bash,Read,Write,Edit,Glob,Grep,NotebookEdit,Task,Agent,WebFetch,WebSearch,mcp__{SERVER_NAME}"
)
_TOKEN_KEYS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_CLOUDS = ("BEDROCK", "VERTEX", "FOUNDRY", "GATEWAY", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD")
_BEDROCK_KEY = "AWS_BEARER_TOKEN_BEDROCK"
_CLOUD_ADVICE = {
    "BEDROCK": f'set {_BEDROCK_KEY}, or add `pass_env = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]`',
    "VERTEX": 'add `home_files = {".config/gcloud/application_default_credentials.json" = "KEY.json"}`',
}


def _uses(cloud: str) -> bool:
    return os.environ.get(f"CLAUDE_CODE_USE_{cloud}", "").lower() in ("1", "true", "yes", "on")


def _login_problem(product: ProductSettings) -> str:
    """A cloud login opens more than a model, so it is never passed unasked."""
    if product.pass_env is not None or product.home_files:
        return ""
    for cloud, advice in _CLOUD_ADVICE.items():
        has_key = cloud == "BEDROCK" and os.environ.get(_BEDROCK_KEY)
        if _uses(cloud) and not has_key and not os.environ.get(f"CLAUDE_CODE_SKIP_{cloud}_AUTH"):
            return (
                f"where your {cloud.title()} login is not: {advice} to the runner's table in skill-lens.toml"
            )
    return ""


def _set_variables(setup: Setup) -> None:
    setup.env.setdefault("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
    # On macOS it would use /tmp whatever TMPDIR says, and the sandbox closes that.
    setup.env["CLAUDE_CODE_TMPDIR"] = setup.env["TMPDIR"]


def _login_hosts(variables: Mapping[str, str]) -> list[str]:
    aws = variables.get("AWS_REGION") or variables.get("AWS_DEFAULT_REGION") or "us-east-1"
    by_cloud = {
        "BEDROCK": [f"{service}.{aws}.amazonaws.com" for service in ("bedrock", "bedrock-runtime", "sts")],
        "VERTEX": ["*.googleapis.com"],
    }
    return [host for cloud, hosts in by_cloud.items() if _uses(cloud) for host in hosts]


def _why_unlisted(skill: SkillSnapshot) -> str:
    if skill.paths:
        return "paths"
    return "" if skill.user_invocable else "user-invocable: false"


def _prepare(setup: Setup) -> list[str]:
    arguments = ["--model", setup.model] if setup.model else []
    if setup.answers_question:
        arguments += ["--tools", "", "--disable-slash-commands"]
    if setup.has_user:
        # `dontAsk` would deny its question tool. Now it asks us about each tool that is not allowed.
        arguments += ["--input-format", "stream-json", "--permission-mode", "default"]
        arguments += ["--permission-prompt-tool", "stdio"]
    if setup.mock_server:
        server = {"command": setup.mock_server[0], "args": setup.mock_server[1:]}
        arguments += [
            "--mcp-config",
            setup.write_json(setup.scratch / "mcp.json", {"mcpServers": {SERVER_NAME: server}}),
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
    why_unlisted=_why_unlisted,
    credentials=(
        *("ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN"),
        *(f"CLAUDE_CODE_USE_{cloud}" for cloud in _CLOUDS),
    ),
    credential_flags=("--settings",),  # Its file may name an `apiKeyHelper`.
    login_problem=_login_problem,
    variables=(
        *("ANTHROPIC_*", "CLAUDE_CODE_MAX_*", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*_AUTH"),
        *("AWS_REGION", "AWS_DEFAULT_REGION", "CLOUD_ML_REGION", "VERTEX_REGION_*", _BEDROCK_KEY),
    ),
    login_hosts=_login_hosts,
    background_hosts=("api.anthropic.com",),  # Paths beside the model's, which get no key.
    set_variables=_set_variables,
    prepare=_prepare,
    forgetting=("--no-session-persistence",),
    resume=lambda session: ["--resume", session],
    counts_whole_session=True,
)


class ClaudeTrace(Trace):
    _last_text = ""
    _cut_text = ""
    """The start of a reply that hit the output limit. Its result holds only the rest."""
    _request: tuple[str, dict[str, Any]] | None = None
    """The id and content of a request for permission, on which it waits."""

    async def send(self, prompt: str, stdin: trio.abc.SendStream) -> None:
        if not self.setup.has_user:
            return await super().send(prompt, stdin)
        message = {"role": "user", "content": prompt}
        return await _send_line(stdin, {"type": "user", "message": message, "parent_tool_use_id": None})

    async def attend(self, stdin: trio.abc.SendStream) -> None:
        if self._request:
            (id, request), self._request = self._request, None
            response = {"subtype": "success", "request_id": id, "response": await self._decide(request)}
            await _send_line(stdin, {"type": "control_response", "response": response})
        elif self.ended and self.setup.has_user:
            await stdin.aclose()

    async def _decide(self, request: dict[str, Any]) -> dict[str, Any]:
        match request:
            case {"tool_name": "AskUserQuestion", "input": {"questions": list(questions)} as given}:
                answers = {}
                for each in questions:
                    options = ", ".join(option["label"] for option in each["options"])
                    answers[each["question"]] = await self.conversation.ask_user(
                        f"{each['question']} ({options})"
                    )
                return {"behavior": "allow", "updatedInput": given | {"answers": answers}}
        return {"behavior": "deny", "message": "This tool is not allowed here."}

    def read(self, event: dict[str, Any]) -> None:
        self.session_id = event.get("session_id") or self.session_id
        match event:
            case {"type": "control_request", "request_id": id, "request": dict(request)}:
                self._request = id, request
            case {"type": "system", "subtype": "init", "skills": list(names)}:
                self.found_skills(names)
            case {"type": "system", "subtype": "api_retry", "error_status": 401 | 402 | 403 | 404 as status}:
                # Left alone, it would retry a rejected key for three minutes.
                raise self.fault(event.get("error"), status)
            case {"type": "system", "subtype": "hook_response"}:
                self.conversation.hooks.append(_hook(event))
            case {"type": "assistant", "is_api_error_message": True}:
                pass  # These are not the model's words, and the result repeats them.
            case {"type": "user", "isSynthetic": True, "parent_tool_use_id": None, "message": message} if (
                text_of(message).startswith("Output token limit hit")
            ):
                self._cut_text, self._last_text = self._cut_text + self._last_text, ""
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
                    self._last_text = text
                case {"type": "tool_use"}:
                    self._cut_text = self._last_text = ""
                    self.called(block["id"], block["name"], block.get("input"))
                case {"type": "tool_result"}:
                    self.answered(
                        block["tool_use_id"], block.get("content"), failed=bool(block.get("is_error"))
                    )

    def _result(self, event: dict[str, Any]) -> None:
        """Background tasks can leave several results. The last is the run's own, and decides."""
        conversation = self.conversation
        self.ended, self.failure, conversation.stop = True, None, None
        used = (event.get("modelUsage") or {}).items()
        tokens = {model: sum(counts.get(key) or 0 for key in _TOKEN_KEYS) for model, counts in used}
        self.tokens = sum(tokens.values())
        if event.get("local_command") and self.setup.forced_skill and self.tokens:
            # Under `context: fork` a subagent does all the work, and no message names the model.
            self.served(max(tokens, key=tokens.__getitem__))
        self.cost_usd = event.get("total_cost_usd")
        conversation.notes += [
            f"the tool {each['tool_name']} was denied" for each in event.get("permission_denials") or ()
        ]
        if event.get("subtype") == "error_max_turns":
            conversation.stop = Stop("max_turns", "stopped at Claude Code's turn limit")
        elif reason := unfinished_reason(event):
            self.finished(reason)
        elif event.get("is_error") or event.get("subtype") != "success":
            cause = event.get("result") or event.get("errors") or event.get("subtype")
            self.failure = self.fault(cause, event.get("api_error_status"))
        elif not conversation.model:
            # A prompt that it takes for a command of its own is answered without the model.
            self.failure = self.fault(f"it asked no model, and said: {event.get('result')}")
        else:
            answer = self._cut_text + msgspec.convert(event.get("result") or "", str)
            if without_reasoning(answer) != conversation.output:
                self.said(answer)


async def _send_line(stdin: trio.abc.SendStream, message: dict[str, Any]) -> None:
    await stdin.send_all(msgspec.json.encode(message) + b"\n")


def unfinished_reason(result: dict[str, Any]) -> str:
    """The finish reason of a run whose reply was cut, refused or broken off; otherwise empty."""
    if result.get("api_error") == "max_output_tokens":
        return "max_output_tokens"
    # After a filtered reply it asks once more, and tells the model to leave that content out.
    if result.get("safety_stops") or result.get("stop_reason") == "refusal":
        return "refusal"
    # A skill that runs in a subagent ends in success, with the subagent's error for an answer.
    if result.get("local_command") and (said := str(result.get("result"))).startswith("API Error: "):
        return "max_output_tokens" if "output token maximum" in said else "error"
    if result.get("is_error") or result.get("local_command") or result.get("num_turns") == 0:
        return ""
    reason = result.get("stop_reason", "end_turn") or "none"
    return "" if finish_of(reason) == "complete" else reason


def _hook(event: dict[str, Any]) -> Hook:
    texts = {key: event.get(key) or "" for key in ("outcome", "stdout", "stderr")}
    texts |= {key: event.get(f"hook_{key}") or "" for key in ("name", "event")}
    return msgspec.convert(texts | {"exit_code": event.get("exit_code")}, Hook)


PLUGIN = headless_plugin(PRESET, ClaudeTrace)
