from . import codex

_CONFIG = """\
# A model that Codex does not know gets plain function tools.
model = "scripted"
model_provider = "local"
analytics.enabled = false
features.plugins = false

[model_providers.local]
name = "local"
base_url = "{url}/v1"
requires_openai_auth = true
"""


class Agent(codex.Agent):
    name = "acp-codex"
    package = "@agentclientprotocol/codex-acp"
    measures = frozenset({"tokens", "model"})

    def table(self, folder):
        config = folder / "codex.toml"
        config.write_text(_CONFIG.format(url=self._server.url))
        return {
            "protocol": "acp",
            "command": ["codex-acp"],
            "home_files": {".codex/config.toml": str(config)},
        }

    def hosted(self, folder):
        variables, _ = super().hosted(folder)
        return variables | {"CODEX_CONFIG": '{"model": "scripted"}'}, {
            "protocol": "acp",
            "command": ["codex-acp"],
        }

    def is_aside(self, request):
        return "generate a very short title" in request.text
