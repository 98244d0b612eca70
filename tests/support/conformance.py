"""The scripted model server as the model of the conformance suite."""

import json

from skilllens_runners import testing

from .model import Call, Fail, Hang, Say


class ServedModel:
    """Plays steps with the frameworks' tools. For a product, override the three methods that name tools."""

    def __init__(self, server):
        self._server = server

    def play(self, steps):
        self._server.requests.clear()
        self._server.script = lambda request: self.answer(steps[min(request.turn, len(steps) - 1)], request)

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
