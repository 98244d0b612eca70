"""GitHub Copilot CLI."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .headless import headless_plugin
from .mocks import SERVER_NAME
from .preset import Preset
from .setup import Setup
from .telemetry import finish_reasons, telemetry_file
from .trace import Trace

_USAGE_FILE = "usage.json"


def _set_variables(setup: Setup) -> None:
    setup.env["COPILOT_OTEL_EXPORTER_TYPE"] = "file"
    setup.env["COPILOT_OTEL_FILE_EXPORTER_PATH"] = str(telemetry_file(setup))


def _login_hosts(variables: Mapping[str, str]) -> tuple[str, ...]:
    enterprise = variables.get("COPILOT_GH_HOST") or variables.get("GH_HOST") or "github.com"
    host = enterprise.rpartition("://")[2].strip("/")
    return ("api.github.com", "*.githubcopilot.com") if host == "github.com" else (host, f"*.{host}")


def _logged_finish(setup: Setup) -> str:
    reasons = finish_reasons(setup, "gen_ai.response.finish_reasons", {"gen_ai.operation.name": "chat"})
    # It asks for the rest of a reply that was cut, and then gives that rest alone as its answer.
    if "length" in reasons[-2:]:
        return "length"
    return reasons[-1] if reasons else ""


def _prepare(setup: Setup) -> list[str]:
    arguments = ["--usage-output-file", str(setup.scratch / _USAGE_FILE)]
    arguments += ["--log-dir", str(setup.scratch / "logs")]
    if setup.model:
        arguments += ["--model", setup.model]
    if setup.sandboxed:
        # Our sandbox sets the bounds. Its own check refuses any command that names a path outside the workspace.
        arguments.append("--allow-all-paths")
    if setup.answers_question:
        # An empty list is taken for no limit, so this one names a tool that does not exist.
        arguments.append("--available-tools=none")
    if setup.mock_server:
        server = {"command": setup.mock_server[0], "args": setup.mock_server[1:], "tools": ["*"]}
        path = setup.write_json(setup.scratch / "mcp.json", {"mcpServers": {SERVER_NAME: server}})
        arguments += ["--additional-mcp-config", f"@{path}"]
    return arguments


# It has no `invoke`, because outside an interactive session `/name` reaches the model as plain text.
PRESET = Preset(
    command=(
        *("copilot", "--output-format", "json", "--allow-all-tools", "--no-ask-user"),
        *("--no-auto-update", "--no-custom-instructions", "--disable-builtin-mcps"),
    ),
    install="npm install -g @github/copilot",
    trust="shell and file tools run without asking",
    credentials=("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "COPILOT_PROVIDER_BASE_URL"),
    variables=("COPILOT_PROVIDER_*", "COPILOT_MODEL", "COPILOT_OFFLINE", "COPILOT_GH_HOST", "GH_HOST"),
    login_hosts=_login_hosts,
    why_unpriced="Copilot reports no cost in dollars",
    set_variables=_set_variables,
    logged_finish=_logged_finish,
    prepare=_prepare,
    resume=lambda session: [f"--resume={session}"],
    counts_whole_session=True,
    lacks=("ask",),
)


class CopilotTrace(Trace):
    def read(self, event: dict[str, Any]) -> None:
        data = event.get("data") or {}
        is_own = not (event.get("agentId") or data.get("parentToolCallId"))
        match event.get("type"):
            case "session.skills_loaded" if is_own and not self.setup.answers_question:
                self.found_skills([each["name"] for each in data["skills"] if each.get("enabled", True)])
            case "assistant.message" if is_own:
                self.failure = None
                if text := data.get("content"):
                    self.said(text)
            case "tool.execution_start":
                self.called(data["toolCallId"], data["toolName"], data.get("arguments"))
            case "tool.execution_complete":
                self._tool_result(data)
            case "session.error" if is_own:
                self.failure = self.fault(
                    data.get("message") or data.get("errorType"), data.get("statusCode")
                )
            case "result":
                self.ended, self.session_id = True, event.get("sessionId", "")

    def _tool_result(self, data: dict[str, Any]) -> None:
        error = data.get("error") or {}
        result = error.get("message") or data.get("result")
        self.answered(data["toolCallId"], result, failed=not data["success"])
        if error.get("code") in ("denied", "rejected"):
            self.conversation.notes.append(f"a tool call was denied: {result}")

    def close(self) -> None:
        # A process that was killed leaves no file, or half of one. Its tokens are then not measured.
        with suppress(
            OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError
        ):
            models = json.loads((self.setup.scratch / _USAGE_FILE).read_bytes())["modelMetrics"].values()
            # The input count already holds the cached tokens.
            self.tokens = sum(each["usage"]["inputTokens"] + each["usage"]["outputTokens"] for each in models)


PLUGIN = headless_plugin(PRESET, CopilotTrace)
