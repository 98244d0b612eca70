from . import claude_code


class Agent(claude_code.Agent):
    name = "acp-claude"
    package = "@agentclientprotocol/claude-agent-acp"
    # The command that reaches for the eval files must run, to show that the sandbox hides them.
    flags = ("--permissive",)

    def table(self, folder):
        return {"protocol": "acp", "command": ["claude-agent-acp"]}
