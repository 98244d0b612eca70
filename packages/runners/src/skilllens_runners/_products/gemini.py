"""Gemini CLI."""

import re
from typing import Any

from skilllens_records import Stop
from skilllens_schema import Price

from .._protocol import RunnerFault
from .headless import headless_plugin
from .mocks import SERVER_NAME
from .preset import Preset
from .session import ProductSession
from .setup import Setup
from .telemetry import finish_reasons, telemetry_file
from .trace import Trace, list_price

_SETTINGS = ".gemini/settings.json"


def _set_variables(setup: Setup) -> None:
    # In a folder that it does not trust, it skips skills and MCP servers.
    setup.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    setup.env |= {
        "GEMINI_TELEMETRY_ENABLED": "true",
        "GEMINI_TELEMETRY_TARGET": "local",
        "GEMINI_TELEMETRY_OUTFILE": str(telemetry_file(setup)),
        "GEMINI_TELEMETRY_LOG_PROMPTS": "false",
    }


def _logged_finish(setup: Setup) -> str:
    reasons = finish_reasons(setup, "finish_reasons", {"role": "main"})
    # When it asks again, the text of the failed attempt stays at the start of its answer.
    return next((reason for reason in reversed(reasons[-2:]) if reason != "stop"), "stop" if reasons else "")


def _prepare(setup: Setup) -> list[str]:
    arguments = ["--model", setup.model] if setup.model else []
    if setup.answers_question:
        arguments += ["--extensions", "none", "--allowed-mcp-server-names", SERVER_NAME]
    return arguments


def _configure(setup: Setup, harness_paths: list[str]) -> None:
    """It ignores a settings file named by a variable unless root alone can write to every folder above it."""
    settings: dict[str, Any] = {}
    if setup.answers_question:
        settings |= {"tools": {"core": []}, "skills": {"enabled": False}}
    if setup.mock_server:
        settings["mcpServers"] = {
            SERVER_NAME: {"command": setup.mock_server[0], "args": setup.mock_server[1:]}
        }
    if setup.home and not (setup.home / _SETTINGS).exists():
        if setup.env.get("GOOGLE_GEMINI_BASE_URL") and setup.env.get("GEMINI_API_KEY"):
            # Given an endpoint, it would pick a way to sign in that it then rejects.
            settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
        setup.write_json(setup.home / _SETTINGS, settings | {"privacy": {"usageStatisticsEnabled": False}})
    elif settings:
        path = setup.workspace.resolve() / _SETTINGS
        if path.resolve() != path or (path.exists() and _SETTINGS not in harness_paths):
            raise RunnerFault(
                f"the mock tools need a {_SETTINGS} of their own, but both the home and the workspace have one"
            )
        harness_paths.append(_SETTINGS)
        setup.write_json(path, settings)


PRESET = Preset(
    command=("gemini", "--output-format", "stream-json", "--approval-mode", "yolo"),
    install="npm install -g @google/gemini-cli",
    trust="shell, file and web tools run without asking",
    credentials=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    variables=(
        *("GEMINI_MODEL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "GOOGLE_GENAI_*"),
        *("GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
    ),
    login_hosts=lambda _: ("*.googleapis.com",),
    set_variables=_set_variables,
    logged_finish=_logged_finish,
    prepare=_prepare,
    resume=lambda session: ["--resume", session],
    lacks=("ask",),
)


class GeminiTrace(Trace):
    def __init__(self, session: ProductSession) -> None:
        super().__init__(session)
        self._deltas: list[str] = []
        self._last_error = ""
        if not self.conversation.turn:
            _configure(self.setup, self.conversation.harness_paths)

    def read(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "init", "session_id": session}:
                self.session_id = session
            case {"type": "message", "role": "assistant", "content": str(delta)}:
                self._deltas.append(delta)
            case {"type": "tool_use"}:
                self._end_message()
                self.called(event["tool_id"], event["tool_name"], event.get("parameters"))
            case {"type": "tool_result"}:
                self._tool_result(event)
            case {"type": "error", "message": message}:
                self._last_error = message
                self.conversation.notes.append(f"{self.runner} said: {message}")
            case {"type": "result"}:
                self._result(event)

    def close(self) -> None:
        self._end_message()

    def _end_message(self) -> None:
        if text := "".join(self._deltas):
            self.said(text)
        self._deltas.clear()

    def _tool_result(self, event: dict[str, Any]) -> None:
        self._end_message()
        error = event.get("error") or {}
        result = error.get("message") or event.get("output")
        self.answered(event["tool_id"], result, failed=event["status"] != "success")
        if error.get("type") == "policy_violation":
            self.conversation.notes.append(f"a tool was denied: {result}")

    def _result(self, event: dict[str, Any]) -> None:
        self.ended = True
        self._count((event.get("stats") or {}).get("models") or {})
        error = event.get("error") or {}
        if error.get("type") == "FatalTurnLimitedError":
            self.conversation.stop = Stop("max_turns", "stopped at Gemini CLI's turn limit")
        elif event["status"] != "success":
            reason = error.get("message") or self._last_error or event["status"]
            status = re.search(r'"code":\s*([45]\d\d)\b', reason)
            self.failure = self.fault(reason, int(status[1]) if status else None)

    def _count(self, models: dict[str, dict[str, int]]) -> None:
        # A request that failed is listed too, under the name that was asked for.
        served = {name: counts for name, counts in models.items() if counts["total_tokens"]}
        self.tokens = sum(counts["total_tokens"] for counts in served.values())
        # A small model may route the request; the one that did the work used the most.
        self.conversation.model = max(served, key=lambda name: served[name]["total_tokens"], default="")
        given = {self.conversation.model: self.setup.settings.price}
        prices = [_price(name, given.get(name), counts) for name, counts in served.items()]
        self.cost_usd = None if None in prices else sum(filter(None, prices))


def _price(model: str, given: Price | None, counts: dict[str, int]) -> float | None:
    # Thinking is billed as output, but shows only in the total.
    output = counts["total_tokens"] - counts["input_tokens"]
    return list_price(
        model,
        given,
        input_tokens=counts["input_tokens"],
        cached_tokens=counts["cached"],
        output_tokens=output,
    )


PLUGIN = headless_plugin(PRESET, GeminiTrace)
