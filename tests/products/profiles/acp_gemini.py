from . import gemini


class Agent(gemini.Agent):
    name = "acp-gemini"

    def table(self, folder):
        (folder / "gs.json").write_text('{"security":{"auth":{"selectedType":"gemini-api-key"}}}')
        return {
            "protocol": "acp",
            "command": ["gemini", "--acp"],
            "home_files": {".gemini/settings.json": str(folder / "gs.json")},
        }
