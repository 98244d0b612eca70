from . import copilot


class Agent(copilot.Agent):
    name = "acp-copilot"

    def table(self, folder):
        return {"protocol": "acp", "command": ["copilot", "--acp"]}
