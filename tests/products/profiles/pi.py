import json

from support.model import Call

from ..profile import KEY, Profile


class Agent(Profile):
    name = "pi"
    package = "@earendil-works/pi-coding-agent"
    measures = frozenset({"tokens", "cost_usd", "model"})

    def table(self, folder):
        cost = {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}
        # pi names the served model only where it differs from the id that it knows.
        model = {"id": "alias", "cost": cost, "samplingParams": {"model": "scripted"}}
        provider = {
            "baseUrl": f"{self._server.url}/v1",
            "api": "openai-completions",
            "apiKey": KEY,
            "models": [model],
        }
        models = folder / "models.json"
        models.write_text(json.dumps({"providers": {"local": provider}}))
        return {"args": ["--model", "local/alias"], "home_files": {".pi/agent/models.json": str(models)}}

    def hosted(self, folder):
        return {"ANTHROPIC_API_KEY": KEY}, {"model": "anthropic/claude-haiku-4-5"}

    def shell(self, command):
        return Call("bash", {"command": command})

    def call_mock(self, step, request):
        return Call(f"mcp__app__{step.name.replace('-', '_')}", step.arguments)

    def load_skill(self, step, request):
        return Call("read", {"path": f".agents/skills/{step.name}/SKILL.md"})
