from support.model import Call

from ..profile import KEY, Profile


class Agent(Profile):
    name = "copilot"
    package = "@github/copilot"
    measures = frozenset({"tokens"})

    def env(self):
        return {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self._server.url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "scripted",
        }

    def hosted(self, folder):
        return self.env() | {"COPILOT_PROVIDER_BASE_URL": "https://api.openai.com/v1"}, self.table(folder)

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run a command"})

    def call_mock(self, step, request):
        return Call(f"app-{step.name}", step.arguments)

    def load_skill(self, step, request):
        return Call("skill", {"skill": step.name})
