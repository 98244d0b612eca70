"""The `langchain` endpoint. LangChain needs asyncio, so each request crosses the bridge."""

import base64
import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from langchain_core.exceptions import ModelConnectionError, ModelTimeoutError
from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables import Runnable
from langsmith import tracing_context

from skilllens_records import RunnerSettings, Usage

from .._bridge import in_asyncio
from .._scrub import valid_unicode
from . import failures, prices
from .abilities import no_tools_over_chat, tools_need_responses_api
from .endpoint import ANSWER_TOOL, Opening, Reply, RequestFailed, ToolRequest, ToolSpec
from .http_client import SharedClient
from .langchain_models import connect
from .providers import NO_SUCH_ROUTE
from .wire_clock import timing

_Bound = Runnable[LanguageModelInput, AIMessage]


class LangChainEndpoint:
    """One model and one HTTP client for every trial."""

    def __init__(self, settings: RunnerSettings) -> None:
        self._settings = settings
        self._http = SharedClient()
        self._model = connect(settings, self._http)
        self._model_for_tools = (
            connect(settings, self._http, responses_api=True)
            if tools_need_responses_api(settings)
            else self._model
        )

    def start(self, opening: Opening) -> "LangChainDialogue":
        model = self._model_for_tools if opening.tools else self._model
        return LangChainDialogue(_bind(model, opening), opening, self._settings)

    async def aclose(self) -> None:
        await in_asyncio(self._http.aclose)


class LangChainDialogue:
    """The history of one conversation."""

    def __init__(self, model: _Bound, opening: Opening, settings: RunnerSettings) -> None:
        self._model = model
        self._settings = settings
        self._structured = opening.response_schema is not None
        self._messages: list[BaseMessage] = [SystemMessage(opening.system), _first_message(opening)]
        self._call_ids: list[str] = []
        self._needs_responses_api = bool(opening.tools) and tools_need_responses_api(settings)

    async def request(self) -> Reply:
        try:
            message, seconds = await in_asyncio(partial(_invoke, self._model, self._messages))
        except Exception as error:
            failure = _failure(error)
            if self._needs_responses_api and _lacks_route(failure, error):
                raise no_tools_over_chat(self._settings) from error
            raise failure from error
        if isinstance(message.content, str):
            message.content = valid_unicode(message.content)
        self._messages.append(message)
        # A call whose arguments are not JSON needs an answer too.
        written: list[Any] = [*message.tool_calls, *message.invalid_tool_calls]
        self._call_ids = [call["id"] or "" for call in written]
        text = str(message.text)
        calls = tuple(
            ToolRequest(call["name"] or "", call["args"] or {}, call["id"] or "") for call in written
        )
        if self._structured and calls:
            answer = calls[0].arguments
            text, calls = answer if isinstance(answer, str) else json.dumps(answer), ()
        served = message.response_metadata.get("model_name") or message.response_metadata.get("model") or ""
        counts: dict[str, Any] = dict(message.usage_metadata or {})
        return Reply(
            text=text,
            calls=calls,
            model=served,
            usage=_usage(message, self._settings, served),
            seconds=seconds,
            reason=_reason(message),
            refusal=_refusal(message),
            input_tokens=counts.get("input_tokens", 0),
            output_tokens=counts.get("output_tokens", 0),
        )

    def add_results(self, results: Sequence[str]) -> None:
        pairs = zip(self._call_ids, results, strict=True)
        self._messages += [ToolMessage(result, tool_call_id=call_id) for call_id, result in pairs]

    def add_prompt(self, prompt: str) -> None:
        self._messages.append(HumanMessage(prompt))


def _first_message(opening: Opening) -> HumanMessage:
    images = [
        {"type": "image", "base64": base64.b64encode(each.content).decode(), "mime_type": each.media_type}
        for each in opening.images
    ]
    return HumanMessage([{"type": "text", "text": opening.prompt}, *images] if images else opening.prompt)


async def _invoke(model: _Bound, messages: list[BaseMessage]) -> tuple[AIMessage, float]:
    # A LANGSMITH_TRACING that was set for other work must not upload skills and their cases.
    with tracing_context(enabled=False), timing() as clock:
        return await model.ainvoke(messages), clock.seconds


def _bind(model: BaseChatModel, opening: Opening) -> _Bound:
    package = type(model).__module__.partition(".")[0]
    schema = opening.response_schema
    if schema is None:
        # Strict mode would rewrite the author's schema, and the Responses API defaults to it.
        options = {"strict": False} if package == "langchain_openai" else {}
        tools = [_definition(tool, options) for tool in opening.tools]
        return model.bind_tools(tools) if tools else model
    native = package == "langchain_anthropic" and (model.profile or {}).get("structured_output")
    if native or package == "langchain_openai":
        answer = {"name": "answer", "schema": schema, "strict": True}
        shape: dict[str, Any] = {"response_format": {"type": "json_schema", "json_schema": answer}}
        # Told of a format, OpenAI's SDK raises on a reply that was cut short, and its cost would be lost.
        chat = not native and not getattr(model, "use_responses_api", False)
        extra = getattr(model, "extra_body", None) or {}
        return model.bind(extra_body={**extra, **shape}) if chat else model.bind(**shape)
    tool = _definition(ToolSpec(ANSWER_TOOL, "Give the answer.", schema), {})
    return model.bind_tools([tool], tool_choice="any")


def _definition(tool: ToolSpec, options: dict[str, bool]) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
    return {"type": "function", "function": {**function, **options}}


def _failure(error: Exception) -> RequestFailed:
    status = getattr(error, "status_code", None)
    if isinstance(status, int):
        headers = getattr(getattr(error, "response", None), "headers", {})
        body = getattr(error, "body", None) or str(error)
        return failures.http_failure(status, body, failures.seconds_to_wait(headers.get("retry-after", "")))
    if isinstance(error, ModelConnectionError | ModelTimeoutError):
        return failures.connection_failure(error.__cause__ or error)
    return failures.unreadable_reply(error)


def _lacks_route(failure: RequestFailed, error: Exception) -> bool:
    return failure.status in NO_SUCH_ROUTE and getattr(error, "code", None) != "model_not_found"


def _reason(message: AIMessage) -> str:
    """Why the reply ended. Each provider's package keeps that under its own key."""
    metadata = message.response_metadata
    if _refusal(message) or (metadata.get("prompt_feedback") or {}).get("block_reason"):
        return "refusal"
    why_incomplete = (metadata.get("incomplete_details") or {}).get("reason")
    keys = ("stop_reason", "stopReason", "done_reason", "finish_reason", "status")
    return str(why_incomplete or next(filter(None, map(metadata.get, keys)), ""))


def _refusal(message: AIMessage) -> str:
    blocks = [block for block in message.content if isinstance(block, dict)]
    said = (each.get("refusal") for each in (message.additional_kwargs, *blocks))
    return str(next(filter(None, said), ""))


def _usage(message: AIMessage, settings: RunnerSettings, served: str) -> Usage:
    counts = message.usage_metadata
    if not counts or not counts["total_tokens"]:
        return prices.UNCOUNTED
    cache: dict[str, Any] = dict(counts.get("input_token_details") or {})
    # Anthropic's writes are listed by lifetime where it tells them apart.
    writes = ("cache_creation", "ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")
    return prices.priced(
        settings,
        served,
        input_tokens=counts["input_tokens"],
        output_tokens=counts["output_tokens"],
        cache_read_tokens=cache.get("cache_read") or 0,
        cache_write_tokens=sum(cache.get(key) or 0 for key in writes),
    )
