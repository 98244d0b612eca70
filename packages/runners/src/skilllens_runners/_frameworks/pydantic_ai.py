"""The `pydantic-ai` endpoint, on `pydantic_ai.direct`."""

import inspect
import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic_ai import direct, exceptions
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from skilllens_records import RunnerSettings, Usage
from skilllens_schema import UserError

from .._bridge import in_asyncio
from .._scrub import valid_unicode
from . import failures, prices
from .endpoint import ANSWER_TOOL, Opening, Reply, RequestFailed, ToolRequest, ToolSpec
from .http_client import SharedClient
from .wire_clock import timing

_TRIO_NATIVE_SDKS = {"openai", "anthropic"}
_NO_SUCH_ROUTE = {404, 405, 501}


class PydanticAiEndpoint:
    """One model and one HTTP client for every trial: a new client costs more than a whole case."""

    def __init__(self, settings: RunnerSettings) -> None:
        self._settings = settings
        self._http = SharedClient()
        self._model_settings = ModelSettings()
        if settings.temperature is not None:
            self._model_settings["temperature"] = settings.temperature
        self.model = self._connect(settings.model)
        provider, _, name = settings.model.partition(":")
        own_server = provider == "openai" and (settings.base_url or os.environ.get("OPENAI_BASE_URL"))
        self._chat_id = f"openai-chat:{name}" if own_server else ""
        self._first_model = self.model
        client = getattr(self.model, "client", None)
        self._trio_native = type(client).__module__.partition(".")[0] in _TRIO_NATIVE_SDKS

    def start(self, opening: Opening) -> "PydanticAiDialogue":
        return PydanticAiDialogue(self, opening)

    async def aclose(self) -> None:
        await (self._http.aclose() if self._trio_native else in_asyncio(self._http.aclose))

    async def send(
        self, messages: list[ModelMessage], parameters: ModelRequestParameters
    ) -> tuple[ModelResponse, float]:
        """One response and its seconds. A server without the Responses API gets chat completions."""
        model = self.model
        try:
            answer = await self._send_to(model, messages, parameters)
        except RequestFailed as failure:
            if not self._chat_id or model is not self._first_model or failure.status not in _NO_SUCH_ROUTE:
                raise
            if self.model is self._first_model:
                self.model = self._connect(self._chat_id)
            return await self._send_to(self.model, messages, parameters)
        if model is self.model is self._first_model:
            self._chat_id = ""
        return answer

    async def _send_to(
        self, model: Model, messages: list[ModelMessage], parameters: ModelRequestParameters
    ) -> tuple[ModelResponse, float]:
        request = partial(self._request, model, messages, parameters)
        try:
            return await (request() if self._trio_native else in_asyncio(request))
        except exceptions.ModelHTTPError as error:
            raise failures.http_failure(error.status_code, error.body, error.retry_after) from error
        except exceptions.ModelConnectionError as error:
            raise failures.connection_failure(error.__cause__ or error) from error
        except Exception as error:
            # The SDKs do not validate replies, so a malformed one can raise anything.
            raise failures.unreadable_reply(error) from error

    async def _request(
        self, model: Model, messages: list[ModelMessage], parameters: ModelRequestParameters
    ) -> tuple[ModelResponse, float]:
        with timing() as clock:
            response = await direct.model_request(
                model, messages, model_settings=self._model_settings, model_request_parameters=parameters
            )
            return response, clock.seconds

    def _connect(self, model_id: str) -> Model:
        if ":" not in model_id and model_id != "test":
            raise UserError(f"model {model_id!r} names no provider; write it like 'openai:{model_id}'")
        try:
            model = infer_model(model_id, self._provider)
        except (exceptions.UserError, ImportError, ValueError) as error:
            raise UserError(f"model {model_id!r} cannot be used: {_first_advice(error)}") from error
        if model.system in _TRIO_NATIVE_SDKS:
            # These take any schema, so the author's need not lose its titles. Others need their rewrite.
            model.profile["json_schema_transformer"] = None
        return model

    def _provider(self, name: str) -> Provider[Any]:
        base_url = self._settings.base_url
        build: Any = (
            partial(infer_provider, name) if name.startswith("gateway/") else infer_provider_class(name)
        )
        accepted = inspect.signature(build).parameters
        if base_url and "base_url" not in accepted:
            raise UserError(
                f"provider {name!r} takes no base URL; drop it, or use 'openai:MODEL' for a compatible server"
            )
        options = {"base_url": base_url, "http_client": self._http}
        provider: Provider[Any] = build(**{k: v for k, v in options.items() if v and k in accepted})
        if hasattr(provider.client, "max_retries"):
            provider.client.max_retries = 0
        return provider


class PydanticAiDialogue:
    """The history of one conversation."""

    def __init__(self, endpoint: PydanticAiEndpoint, opening: Opening) -> None:
        self._endpoint = endpoint
        self._parameters = _parameters(opening, endpoint.model)
        self._structured = opening.response_schema is not None
        self._messages: list[ModelMessage] = [
            ModelRequest([SystemPromptPart(opening.system), UserPromptPart(opening.prompt)])
        ]
        self._calls: list[ToolCallPart] = []

    async def request(self) -> Reply:
        response, seconds = await self._endpoint.send(self._messages, self._parameters)
        for part in response.parts:
            if isinstance(part, TextPart):
                part.content = valid_unicode(part.content)
        self._messages.append(response)
        text, self._calls = response.text or "", response.tool_calls
        if self._structured and self._calls:
            text, self._calls = self._calls[0].args_as_json_str(), []
        calls = tuple(ToolRequest(call.tool_name, call.args or {}) for call in self._calls)
        return Reply(
            text=text, calls=calls, model=response.model_name or "", usage=_usage(response), seconds=seconds
        )

    def add_results(self, results: Sequence[str]) -> None:
        pairs = zip(self._calls, results, strict=True)
        parts = [ToolReturnPart(call.tool_name, result, call.tool_call_id) for call, result in pairs]
        self._messages.append(ModelRequest(parts))


def _parameters(opening: Opening, model: Model) -> ModelRequestParameters:
    schema = opening.response_schema
    if schema is None:
        return ModelRequestParameters(function_tools=[_definition(tool) for tool in opening.tools])
    if model.profile.get("supports_json_schema_output"):
        output = OutputObjectDefinition(schema, name="answer", strict=True)
        return ModelRequestParameters(output_mode="native", output_object=output)
    tool = ToolDefinition(
        name=ANSWER_TOOL, description="Give the answer.", parameters_json_schema=schema, kind="output"
    )
    return ModelRequestParameters(output_mode="tool", output_tools=[tool], allow_text_output=False)


def _definition(tool: ToolSpec) -> ToolDefinition:
    # Strict mode would rewrite the author's schema.
    return ToolDefinition(
        name=tool.name, description=tool.description, parameters_json_schema=tool.input_schema, strict=False
    )


def _usage(response: ModelResponse) -> Usage:
    usage = response.usage
    if usage.unmeasured_requests or not usage.total_tokens:
        return prices.UNCOUNTED
    try:
        cost = usage.cost if usage.cost is not None else response.cost().total_price
    except (LookupError, ValueError):
        return prices.unpriced(usage.total_tokens, response.model_name)
    return Usage(tokens=usage.total_tokens, cost_usd=float(cost))


def _first_advice(error: Exception) -> str:
    """The library's message, without the ways out that only a Python caller has."""
    text, cut, _ = str(error).partition(" or pass it via")
    return text if cut else " ".join(text.split())
