from . import opencode


class Agent(opencode.Agent):
    name = "acp-opencode"

    def table(self, folder):
        return {"protocol": "acp", "command": ["opencode", "acp"]}
