import json

from support.model import Call

from ..profile import KEY, Profile


class Agent(Profile):
    name = "opencode"
    package = "opencode-ai"
    measures = frozenset({"tokens", "cost_usd"})

    def env(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self._server.url}/v1", "apiKey": KEY},
            "models": {"scripted": {"cost": {"input": 3, "output": 15}}},
        }
        config = {"model": "local/scripted", "enabled_providers": ["local"], "provider": {"local": provider}}
        return {"OPENCODE_CONFIG_CONTENT": json.dumps(config), "OPENCODE_DISABLE_MODELS_FETCH": "1"}

    def hosted(self, folder):
        variables = {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": None}
        return variables, self.table(folder) | {"model": "anthropic/claude-haiku-4-5"}

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run it"})

    def call_mock(self, step, request):
        return Call(f"app_{step.name}", step.arguments)

    def load_skill(self, step, request):
        return Call("skill", {"name": step.name})
