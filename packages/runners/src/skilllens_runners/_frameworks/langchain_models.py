"""From settings to a LangChain chat model, or to an error that says what to fix."""

import os
from typing import Any

import httpx2
from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel

from skilllens_records import RunnerSettings
from skilllens_schema import UserError

# Local servers ask for no key, but the OpenAI client insists on one.
_NO_KEY = "api-key-not-set"


def connect(settings: RunnerSettings, http: httpx2.AsyncClient) -> BaseChatModel:
    """The model, with the SDK's retries off and on our client wherever the provider allows that."""
    provider, colon, name = settings.model.partition(":")
    if not colon:
        raise UserError(f"model {settings.model!r} names no provider; write it like 'openai:{provider}'")
    options: dict[str, Any] = {} if settings.temperature is None else {"temperature": settings.temperature}
    ours = {"max_retries": 0, "http_async_client": http}
    if server := _compatible_server(provider, settings.base_url):
        key = os.environ.get(f"{provider.upper()}_API_KEY") or _NO_KEY
        chat = {"base_url": server, "api_key": key, "use_responses_api": False}
        return _build(settings, "openai", name, options | ours | chat)
    _require_key(settings, provider)
    # LangChain sends options that it does not know on to the provider, so ask the class first.
    accepted = _option_names(_build(settings, provider, name, {}))
    if settings.base_url:
        if "base_url" not in accepted:
            raise UserError(
                f"provider {provider!r} takes no base URL; drop it, "
                "or use 'openai:MODEL' for a compatible server"
            )
        options["base_url"] = settings.base_url
    return _build(settings, provider, name, options | {k: v for k, v in ours.items() if k in accepted})


def _compatible_server(provider: str, base_url: str) -> str | None:
    """The URL of a server that may speak nothing but chat completions."""
    if provider == "openai":
        return base_url or os.environ.get("OPENAI_API_BASE") or os.environ.get("OPENAI_BASE_URL")
    if provider == "ollama":
        return base_url or os.environ.get("OLLAMA_BASE_URL")
    return None


def _require_key(settings: RunnerSettings, provider: str) -> None:
    # Anthropic's client would only complain at the first request.
    variable = f"{provider.upper()}_API_KEY"
    if provider in ("openai", "anthropic") and not os.environ.get(variable):
        raise UserError(f"model {settings.model!r} cannot be used: set the {variable} environment variable")


def _build(settings: RunnerSettings, provider: str, name: str, options: dict[str, Any]) -> BaseChatModel:
    try:
        model: BaseChatModel = init_chat_model(name, model_provider=provider, **options)
    except Exception as error:
        # Each provider's package has its own error for a missing key.
        advice = " ".join(str(error).split())
        raise UserError(f"model {settings.model!r} cannot be used: {advice}") from error
    return model


def _option_names(model: BaseChatModel) -> set[str]:
    fields = type(model).model_fields
    return {*fields, *(field.alias for field in fields.values() if field.alias)}
