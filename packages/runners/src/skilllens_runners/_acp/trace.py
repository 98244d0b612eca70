"""Reading an agent's messages into a conversation, and answering its requests for permission."""

import re
from collections import defaultdict

import msgspec
from msgspec.structs import replace

from skilllens_records import Stop, Usage

from .._products.claude_code import unfinished_reason
from .._products.codex import incomplete_reason
from .._products.session import ProductSession
from .._products.trace import Trace
from .._protocol import RunnerFault
from .calls import Call
from .forms import filled_in
from .known_agents import KnownAgent
from .link import Json
from .reach import path_outside

_STOPS = {
    "max_tokens": Stop("max_tokens", "stopped at the agent's token limit"),
    "max_turn_requests": Stop("max_turns", "stopped at the agent's turn limit"),
    "refusal": Stop("refusal", "the agent refused to go on"),
}
_NOT_MODELS = (None, "", "default", "auto", "<synthetic>")
_ALIAS = re.compile(r"\b(?:default|auto|latest)\b", re.IGNORECASE)


class AcpTrace(Trace):
    def __init__(self, session: ProductSession, known: KnownAgent) -> None:
        super().__init__(session)
        self._known = known
        self._calls: defaultdict[str, Call] = defaultdict(Call)
        self._chunks: list[str] = []
        """Of the message that is being said."""
        self._message_id: object = None
        self._has_acted = False
        """In this turn."""
        self._turn_error: str | None = None
        """What Codex said once its turn had failed. It goes on to end that turn normally."""
        self.advertised_model = ""

    def sent(self, message: Json) -> None:
        self.conversation.log("send", message)

    def read(self, event: Json) -> None:
        match event:
            case {"method": "session/update", "params": {"update": update}}:
                self._update(update)
            case {"method": "_claude/sdkMessage", "params": {"message": {"skills": list(names)}}}:
                self.found_skills(names)
            case {"method": "_claude/sdkMessage", "params": {"message": {"type": "result"} as result}}:
                self.failure = None
                self.finished(unfinished_reason(result) or "end_turn")
            case {"method": "_claude/sdkMessage", "params": {"message": {"error_status": status} as retry}}:
                # Left alone, it would retry a rejected key for three minutes.
                if status in (401, 402, 403, 404):
                    raise self.fault(retry.get("error"), status)

    def permit(self, params: Json) -> Json:
        asked = params.get("toolCall") or {}
        call = self._merge(asked) if "toolCallId" in asked else Call()
        name = call.name_and_arguments()[0] if call.fields else "a request"
        # The options describe wider grants, which are never chosen while a narrow one is offered.
        about = {key: value for key, value in params.items() if key != "options"}
        allowed, reason = self._decide(name, [about, call.request() if call.fields else None])
        kinds = ("allow_once", "allow_always") if allowed else ("reject_once", "reject_always")
        offered = {each.get("kind"): each["optionId"] for each in reversed(params.get("options") or ())}
        option = next((offered[kind] for kind in kinds if kind in offered), None)
        if allowed and option is None:
            allowed, reason = False, "the agent offered no way to allow it"
        decision = {"optionId": option, "decision": "allowed" if allowed else "denied", "reason": reason}
        self.conversation.log(
            "synthetic", {"type": "permission_decision", "method": "session/request_permission", **decision}
        )
        if not allowed:
            self.conversation.notes.append(f"the tool {name} was denied: {reason}")
        outcome = {"outcome": "cancelled"} if option is None else {"outcome": "selected", "optionId": option}
        return {"outcome": outcome}

    async def fill_in(self, form: Json) -> Json:
        return await filled_in(form, self.conversation) if self.setup.has_user else {"action": "decline"}

    def end_turn(self, reply: Json) -> None:
        """Take the answer to a prompt."""
        earlier_tokens = self.tokens
        self._count(reply)
        reason, prefix = reply.get("stopReason"), self._known.error_prefix
        if reason in _STOPS:
            self.conversation.stop = _STOPS[reason]
        elif reason != "end_turn":
            raise RunnerFault(f"{self.runner} did not finish its turn: the stop reason is {reason}")
        elif self._turn_error is not None:
            if not (incomplete := incomplete_reason(self._turn_error)):
                raise self.fault(self._turn_error or "its turn ended in an error")
            self.finished(incomplete)
        elif prefix and self._chunks and self._chunks[-1].startswith(prefix):
            raise self.fault(self._chunks.pop().removeprefix(prefix))
        elif not (self._has_acted or self.tokens != earlier_tokens):
            raise RunnerFault(
                f"{self.runner} ended its turn with no text, call or token, so it may have asked no model"
            )
        self._end_message()
        self._has_acted, self._turn_error = False, None
        if self.failure:
            raise self.failure

    def finish(self) -> None:
        """Called once the agent has had time to write its log."""
        self.read_logged_finish()
        if self.failure:
            raise self.failure

    def close(self) -> None:
        self._end_message()

    def usage(self) -> Usage:
        if self._known.counts_whole_turn:
            return super().usage()
        return replace(super().usage(), usage_note=f"{self.runner} counts only the last request of a turn")

    def _decide(self, name: str, request: object) -> tuple[bool, str]:
        if self.setup.answers_question:
            return False, "a judge may use no tools"
        if self.setup.product.permissive:
            return True, "--permissive allows every request"
        if self._mocks.case_name(name) != name:
            return True, "a mock tool touches no file"
        if path := path_outside(request, self.setup.workspace):
            return False, f"{path} is outside the workspace; --permissive would allow it"
        return True, "it names no path outside the workspace"

    def _update(self, update: Json) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                if self._turn_error is not None:
                    self._turn_error += text
                elif text.startswith(self._known.notice_prefixes) and not update.get("messageId"):
                    self.conversation.notes.append(text.strip())
                else:
                    self._add_chunk(text, update.get("messageId"))
            case {"_meta": {"codex": {"threadStatus": {"type": "systemError"}}}}:
                self._turn_error = self._turn_error or ""
            case {"sessionUpdate": "plan"}:
                self._end_message()  # Some agents show a call of their planning tool only so.
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self._merge(update)
            case {"sessionUpdate": "usage_update"}:
                if (model := (update.get("_meta") or {}).get("_claude/model")) not in _NOT_MODELS:
                    self.conversation.model = str(model)
                if (cost := update.get("cost") or {}).get("currency") == "USD":
                    self.cost_usd = cost["amount"]

    def _merge(self, update: Json) -> Call:
        id = update["toolCallId"]
        if id not in self._calls:
            self._end_message()
        call, self._has_acted = self._calls[id], True
        call.merge(update)
        self.called(id, *call.name_and_arguments(), kind=str(call.fields.get("kind", "")))
        if call.finished:
            self.answered(id, call.result(), failed=call.failed)
        return call

    def _add_chunk(self, text: str, message_id: object) -> None:
        if message_id and message_id != self._message_id and not self._known.resumes_replies:
            self._end_message()
        self._chunks.append(text)
        self._message_id, self._has_acted = message_id or self._message_id, True

    def _end_message(self) -> None:
        """As on other runners, the last message is the answer, and those before it are narration."""
        if (text := "".join(self._chunks)).strip():
            self.said(text)
        self._chunks.clear()

    def _count(self, reply: Json) -> None:
        # An extension that several agents share. Unlike `usage`, it includes subagents.
        rows = ((reply.get("_meta") or {}).get("quota") or {}).get("model_usage") or ()
        by_model = {row.get("model"): _total(row.get("token_count") or {}) for row in rows}
        served = [model for model in by_model if model not in _NOT_MODELS]
        self.served(self.conversation.model or max(served, key=by_model.__getitem__, default=""))
        named = self.advertised_model
        if named and not (self.conversation.model or self._known.lists_aliases or _ALIAS.search(named)):
            self.served(named)
            self.conversation.notes.append(
                f"the model {named} is the one advertised; the agent named none as served"
            )
        if self._known.counts_whole_turn:
            counted = sum(by_model.values()) or _total(reply.get("usage") or {})
            if total := counted + (0 if self._known.counts_whole_session else self.tokens or 0):
                self.tokens = total


def _total(counts: Json) -> int:
    parts = ("inputTokens", "outputTokens", "input_tokens", "output_tokens")
    found = [counts["totalTokens"]] if counts.get("totalTokens") else [counts.get(key) or 0 for key in parts]
    return sum(msgspec.convert(found, list[int], strict=False))
