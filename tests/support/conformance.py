"""The scripted model server as the model of the conformance suite."""

import json

from skilllens_runners import testing

from .model import Call, Fail, Hang, Say


class ServedModel:
    """Plays steps with the frameworks' tools. For a product, override the methods that name tools."""

    def __init__(self, server):
        self._server = server

    def play(self, steps):
        self._server.requests.clear()

        def script(request):
            # A step is over once the agent has sent it back. Replies are found by their text.
            replies = sum(
                isinstance(each, testing.Reply) and each.text in request.text for each in steps[:-1]
            )
            return self.answer(steps[min(request.turn + replies, len(steps) - 1)], request)

        self._server.script = script

    def heard(self):
        return "\n".join(request.text for request in self._server.requests)

    def answer(self, step, request):
        match step:
            case testing.Reply(text) if request.output_tool:
                return Call(request.output_tool, json.loads(text))
            case testing.Reply(text, counted):
                return Say(text) if counted else Say(text, input_tokens=0, output_tokens=0)
            case testing.CallMock():
                return self.call_mock(step, request)
            case testing.LoadSkill():
                return self.load_skill(step, request)
            case testing.WriteFile():
                return self.write_file(step, request)
            case testing.RunCommand(command):
                return self.shell(command)
            case testing.RejectKey():
                return Fail(401)
            case testing.Hang():
                return Hang()
        raise ValueError(f"unknown step {step!r}")

    def call_mock(self, step, request):
        return Call(step.name, step.arguments)

    def load_skill(self, step, request):
        return Call(step.tool_name)

    def write_file(self, step, request):
        return Call("write_file", {"path": step.path, "content": step.content})

    def shell(self, command):
        return Call("bash", {"command": command})
