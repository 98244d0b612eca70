"""From settings to a LangChain chat model, or to an error that says what to fix."""

import os
from typing import Any

import httpx2
from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel

from skilllens_records import RunnerSettings
from skilllens_schema import UserError

from .abilities import temperature_to_send
from .providers import NO_KEY, api_key, server_of, unsendable, unusable

_CACHE_UNASKED = ("openai", "azure_openai", "google_genai", "google_vertexai", "ollama")
_OUTPUT_LIMITS = ("max_tokens", "max_output_tokens", "num_predict")


def connect(
    settings: RunnerSettings, http: httpx2.AsyncClient, *, responses_api: bool = False
) -> BaseChatModel:
    """The model, with the SDK's retries off and on our client wherever the provider allows that."""
    provider, colon, name = settings.model.partition(":")
    if not colon:
        raise UserError(f"model {settings.model!r} names no provider; write it like 'openai:{provider}'")
    server = server_of(settings, langchain=True)
    options: dict[str, Any]
    if provider == "openai" or (provider == "ollama" and (settings.base_url or os.getenv("OLLAMA_BASE_URL"))):
        provider, options = "openai", {"api_key": api_key(settings, needed=not server) or NO_KEY}
        if server:
            # It may speak nothing but chat completions.
            options |= {"base_url": server, "use_responses_api": False}
        if responses_api:
            options["use_responses_api"] = True
    else:
        # Anthropic's client would only complain at the first request.
        options = {"api_key": api_key(settings, needed=True)} if provider == "anthropic" else {}
    # LangChain sends options that it does not know on to the provider, so ask the class first.
    accepted = _option_names(_build(settings, provider, name, options))
    if settings.base_url:
        if "base_url" not in accepted:
            raise UserError(
                f"provider {provider!r} takes no base URL; drop it, "
                "or use 'openai:MODEL' for a compatible server"
            )
        options["base_url"] = settings.base_url
    ours = {"max_retries": 0, "http_async_client": http, "temperature": temperature_to_send(settings)}
    options |= {key: value for key, value in ours.items() if key in accepted and value is not None}
    return _build(settings, provider, name, options | _model_options(settings, provider, accepted))


def _model_options(settings: RunnerSettings, provider: str, accepted: set[str]) -> dict[str, Any]:
    """The model settings in this provider's words. Raises `UserError` for one that it has no word for."""
    given = settings.model_settings
    wanted: dict[str, tuple[str, Any]] = {
        "max_output_tokens": (
            next((n for n in _OUTPUT_LIMITS if n in accepted), ""),
            given.max_output_tokens,
        ),
        "thinking": _thinking(provider, given.thinking),
        "seed": ("seed", given.seed),
        "service_tier": ("service_tier", given.service_tier),
        "extra_body": ("extra_body", given.extra_body or None),
    }
    if provider == "anthropic":
        cache = {"cache_control": {"type": "ephemeral"}} if given.cache else {}
        extra = {"extra_body": given.extra_body} if given.extra_body else {}
        wanted["extra_body"] = ("model_kwargs", cache | extra or None)
    elif given.cache and provider not in _CACHE_UNASKED:
        raise unsendable(settings, "cache")
    options = {}
    for key, (option, value) in wanted.items():
        if value is not None and option not in accepted:
            raise unsendable(settings, key)
        if value is not None:
            options[option] = value
    if settings.model.startswith("ollama:") and "max_tokens" in options:
        # LangChain would send it under OpenAI's newer name.
        options["extra_body"] = {"max_tokens": options.pop("max_tokens"), **given.extra_body}
    return options


def _thinking(provider: str, thinking: bool | str | None) -> tuple[str, Any]:
    if not isinstance(thinking, bool):
        return "reasoning_effort", "low" if (provider, thinking) == ("anthropic", "minimal") else thinking
    if provider == "anthropic":
        return "thinking", {"type": "adaptive" if thinking else "disabled"}
    return "reasoning_effort", "medium" if thinking else "none"


def _build(settings: RunnerSettings, provider: str, name: str, options: dict[str, Any]) -> BaseChatModel:
    try:
        model: BaseChatModel = init_chat_model(name, model_provider=provider, **options)
    except Exception as error:
        # Each provider's package has its own error for a missing key.
        raise unusable(settings, " ".join(str(error).split())) from error
    return model


def _option_names(model: BaseChatModel) -> set[str]:
    fields = type(model).model_fields
    return {*fields, *(field.alias for field in fields.values() if field.alias)}
