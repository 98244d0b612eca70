from support.model import Call

from ..profile import KEY, Profile


class Agent(Profile):
    name = "claude-code"
    package = "@anthropic-ai/claude-code"
    measures = frozenset({"tokens", "cost_usd", "model"})

    def env(self):
        return {"ANTHROPIC_BASE_URL": self._server.url, "ANTHROPIC_API_KEY": KEY}

    def shell(self, command):
        return Call("Bash", {"command": command})

    def call_mock(self, step, request):
        return Call(f"mcp__app__{step.name}", step.arguments)

    def load_skill(self, step, request):
        return Call("Skill", {"skill": step.name})
