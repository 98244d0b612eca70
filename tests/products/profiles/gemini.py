from support.model import Call

from ..profile import KEY, Profile


class Agent(Profile):
    name = "gemini"
    package = "@google/gemini-cli"
    measures = frozenset({"tokens", "cost_usd", "model"})

    def env(self):
        return {
            "GOOGLE_GEMINI_BASE_URL": self._server.url,
            "GEMINI_API_KEY": KEY,
            "GEMINI_MODEL": "gemini-2.5-pro",
        }

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def call_mock(self, step, request):
        return Call(f"mcp_app_{step.name}", step.arguments)

    def load_skill(self, step, request):
        return Call("activate_skill", {"name": step.name})
