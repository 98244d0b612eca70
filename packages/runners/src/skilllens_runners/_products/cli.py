"""Any command, whose standard output is the reply."""

from .._protocol import Capabilities
from .headless import headless_plugin
from .preset import Preset
from .session import ProductSession
from .trace import Trace

PRESET = Preset(
    command=(),
    trust="whatever the command does",
    invoke="{task}",
    why_unpriced="a command reports no cost",
)


class PlainOutput(Trace):
    def __init__(self, session: ProductSession) -> None:
        super().__init__(session)
        # It has no events, so a failure cannot be told from a rejected flag, and stops no other trial.
        self.started = self.ended = True
        self.conversation.calls_known = False
        self._lines: list[str] = []

    def feed(self, line: str) -> None:
        self._lines.append(line)

    def close(self) -> None:
        self.conversation.say("assistant", "\n".join(self._lines))


PLUGIN = headless_plugin(
    PRESET,
    PlainOutput,
    Capabilities(own_tools=True, is_product=True, mock_tools=False, reports_calls=False, offered_mode=False),
)
