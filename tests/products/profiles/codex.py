from support.model import Call

from ..profile import KEY, Profile


class Agent(Profile):
    name = "codex"
    package = "@openai/codex"
    measures = frozenset({"tokens"})

    def env(self):
        return {"OPENAI_API_KEY": KEY}

    def table(self, folder):
        provider = f'name="local", base_url="{self._server.url}/v1", requires_openai_auth=true'
        # A model that Codex does not know gets plain function tools.
        settings = ('model="scripted"', 'model_provider="local"', f"model_providers.local={{{provider}}}")
        return {"args": [f"--config={setting}" for setting in settings]}

    def hosted(self, folder):
        return self.env() | {"OPENAI_BASE_URL": None}, {"model": "scripted"}

    def shell(self, command):
        return Call("exec_command", {"cmd": command})

    def call_mock(self, step, request):
        return Call(step.name.replace("-", "_"), step.arguments, "mcp__app")

    def load_skill(self, step, request):
        return self.shell(f"cat .agents/skills/{step.name}/SKILL.md")
