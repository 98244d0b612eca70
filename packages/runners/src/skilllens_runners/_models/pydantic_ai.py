"""The `pydantic-ai` endpoint, on `pydantic_ai.direct`."""

from collections.abc import Sequence
from functools import partial

from pydantic_ai import direct, exceptions
from pydantic_ai.messages import (
    BinaryContent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.tools import ToolDefinition

from skilllens_records import RunnerSettings, Usage

from .._bridge import in_asyncio
from .._finish import finish_of
from .._scrub import valid_unicode
from . import failures, prices
from .abilities import no_tools_over_chat, tools_need_responses_api
from .endpoint import ANSWER_TOOL, Opening, Reply, RequestFailed, ToolRequest, ToolSpec
from .http_client import SharedClient
from .providers import NO_SUCH_ROUTE
from .pydantic_ai_models import connect, model_ids, request_settings, speaks_chat
from .wire_clock import timing

_TRIO_NATIVE_SDKS = {"openai", "anthropic"}


class PydanticAiEndpoint:
    """One model and one HTTP client for every trial: a new client costs more than a whole case."""

    def __init__(self, settings: RunnerSettings) -> None:
        self.settings = settings
        self._http = SharedClient()
        first, *self._other_ids = model_ids(settings)
        self.model = self._first_model = connect(settings, first, self._http)
        self._model_settings = request_settings(settings, self.model)
        client = getattr(self.model, "client", None)
        self._trio_native = type(client).__module__.partition(".")[0] in _TRIO_NATIVE_SDKS

    def start(self, opening: Opening) -> "PydanticAiDialogue":
        return PydanticAiDialogue(self, opening)

    async def aclose(self) -> None:
        await (self._http.aclose() if self._trio_native else in_asyncio(self._http.aclose))

    async def send(
        self, messages: list[ModelMessage], parameters: ModelRequestParameters
    ) -> tuple[ModelResponse, float]:
        """One response and its seconds. A server that lacks the first API gets the other from then on."""
        model = self.model
        try:
            answer = await self._send_to(model, messages, parameters)
        except RequestFailed as failure:
            if not self._other_ids or model is not self._first_model or failure.status not in NO_SUCH_ROUTE:
                raise
            if self.model is self._first_model:
                self.model = connect(self.settings, self._other_ids[0], self._http)
            return await self._send_to(self.model, messages, parameters)
        if model is self.model is self._first_model:
            self._other_ids = []
        return answer

    async def _send_to(
        self, model: Model, messages: list[ModelMessage], parameters: ModelRequestParameters
    ) -> tuple[ModelResponse, float]:
        if parameters.function_tools and speaks_chat(model) and tools_need_responses_api(self.settings):
            raise no_tools_over_chat(self.settings)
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


class PydanticAiDialogue:
    """The history of one conversation."""

    def __init__(self, endpoint: PydanticAiEndpoint, opening: Opening) -> None:
        self._endpoint = endpoint
        self._parameters = _parameters(opening, endpoint.model)
        self._structured = opening.response_schema is not None
        images = [BinaryContent(each.content, media_type=each.media_type) for each in opening.images]
        prompt = UserPromptPart([opening.prompt, *images] if images else opening.prompt)
        self._messages: list[ModelMessage] = [ModelRequest([SystemPromptPart(opening.system), prompt])]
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
        calls = tuple(ToolRequest(call.tool_name, call.args or {}, call.tool_call_id) for call in self._calls)
        return Reply(
            text=text,
            calls=calls,
            model=response.model_name or "",
            usage=_usage(response, self._endpoint.settings),
            seconds=seconds,
            reason=_reason(response, self._endpoint.model),
            refusal=str((response.provider_details or {}).get("refusal") or ""),
            input_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
        )

    def add_results(self, results: Sequence[str]) -> None:
        pairs = zip(self._calls, results, strict=True)
        parts = [ToolReturnPart(call.tool_name, result, call.tool_call_id) for call, result in pairs]
        self._messages.append(ModelRequest(parts))

    def add_prompt(self, prompt: str) -> None:
        self._messages.append(ModelRequest([UserPromptPart(prompt)]))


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


def _usage(response: ModelResponse, settings: RunnerSettings) -> Usage:
    usage = response.usage
    if usage.unmeasured_requests or not usage.total_tokens:
        return prices.UNCOUNTED
    if settings.price:
        counts = usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens
        return Usage(tokens=usage.total_tokens, cost_usd=prices.at_price(settings.price, *counts))
    if usage.cost is not None:
        return Usage(tokens=usage.total_tokens, cost_usd=float(usage.cost))
    where = (response.provider_name, response.provider_url)
    return prices.looked_up(usage.total_tokens, response.model_name, where, response.cost)


def _reason(response: ModelResponse, model: Model) -> str:
    """The provider's own word, unless the library understood more, as it does a refusal that ends in `stop`."""
    own = str((response.provider_details or {}).get("finish_reason") or "")
    understood = response.finish_reason or ""
    if model.system == "test":
        return "stop"
    if not own and understood == "stop" and speaks_chat(model) and model.system != "snowflake":
        return ""  # The library makes up a missing reason. Only Snowflake is known never to give one.
    if not understood or finish_of(own) == finish_of(understood) or finish_of(own) in ("cut", "refused"):
        return own or understood
    return understood
