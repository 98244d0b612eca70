"""pi."""

import json
import re
from typing import Any

from .._finish import stop_for
from .headless import headless_plugin
from .mocks import SERVER_NAME
from .preset import Preset
from .setup import Setup
from .trace import Trace, text_of

_TOKEN_KEYS = ("input", "output", "cacheRead", "cacheWrite")


def _prepare(setup: Setup) -> list[str]:
    arguments = ["--model", setup.model] if setup.model else []
    if setup.answers_question:
        arguments += ["--no-tools", "--no-skills", "--no-mcp"]
    if setup.mock_server:
        # No flag names an MCP server, but an extension can, and leaves the user's `mcp.json` alone.
        server = {"command": setup.mock_server[0], "args": setup.mock_server[1:], "exposure": "direct"}
        extension = setup.scratch / "tools.js"
        extension.write_text(
            f"export default (pi) => pi.registerMcpServer({json.dumps(SERVER_NAME)}, {json.dumps(server)});\n"
        )
        arguments += ["--extension", str(extension)]
    return arguments


PRESET = Preset(
    # Without `--approve` it skips the workspace's skills, and says nothing.
    command=("pi", "-p", "--mode", "json", "--offline", "--no-session", "--no-context-files", "--approve"),
    install="npm install -g @earendil-works/pi-coding-agent",
    trust="shell and file tools run without asking",
    invoke="/skill:{name} {task}",
    credentials=(
        *("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_OAUTH_TOKEN"),
        *("GEMINI_API_KEY", "OPENROUTER_API_KEY"),
    ),
    prepare=_prepare,
    forgetting=("--no-session",),
    resume=lambda session: ["--session-id", session],
    lacks=("web", "ask", "skill", "delegate"),
)


class PiTrace(Trace):
    _prompted = False

    def read(self, event: dict[str, Any]) -> None:
        match event:
            case {"type": "session", "id": session}:
                self.session_id = session
            case {"type": "agent_start" | "agent_end" as kind}:
                self.ended = kind == "agent_end"
            case {"type": "message_end", "message": {"role": "user", "content": content}}:
                self._prompt(text_of(content))
            case {"type": "message_end", "message": {"role": "assistant"} as message}:
                self._reply(message)
            case {"type": "tool_execution_start"}:
                self.called(event["toolCallId"], event["toolName"], event.get("args"))
            case {"type": "tool_execution_end"}:
                self.answered(event["toolCallId"], event.get("result"), failed=bool(event.get("isError")))

    def _prompt(self, text: str) -> None:
        """The command for a skill that it did not find goes to the model as plain text."""
        if self.setup.forced_skill and not (self._prompted or self.conversation.turn):
            self.found_skills(re.findall(r'^<skill name="(.*?)" location=', text))
        self._prompted = True

    def _reply(self, message: dict[str, Any]) -> None:
        usage = message["usage"]
        self.tokens = (self.tokens or 0) + sum(usage[key] for key in _TOKEN_KEYS)
        self.cost_usd = (self.cost_usd or 0) + usage["cost"]["total"]
        # It exits with 0 after a failure, and may retry one, so the last reply decides.
        finish = message["stopReason"].replace("toolUse", "tool_use")
        if stop_for(wire_word := message.get("rawStopReason") or ""):
            finish = wire_word  # It calls a refusal an error.
        if finish in ("error", "aborted"):
            reason = message.get("errorMessage") or finish
            status = re.match(r"[45]\d\d\b", reason)
            self.failure = self.fault(reason, int(status[0]) if status else None)
            return
        self.failure = None
        self.finished(finish)
        # `responseModel` is left out where it equals `model`, but on most wires also where it is unknown.
        confirmed = message["model"] if message.get("api") == "anthropic-messages" else ""
        self.served(message.get("responseModel") or confirmed or self.conversation.model)
        if text := text_of([block for block in message["content"] if block["type"] == "text"]):
            self.said(text)


PLUGIN = headless_plugin(PRESET, PiTrace)
