"""From settings to a pydantic-ai model, or to an error that says what to fix."""

import inspect
from functools import partial
from typing import Any, cast

import httpx2
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class
from pydantic_ai.settings import ModelSettings

from skilllens_records import RunnerSettings
from skilllens_schema import UserError

from .abilities import temperature_to_send
from .providers import NO_KEY, api_key, maker_of, provider_of, server_of, unsendable, unusable

_EXTRAS = ("bedrock", "google", "groq", "mistral", "xai")
_UNUSED_TAGS = ("\0think", "\0/think")
# Their SDKs would take a variable that is empty for the address.
_OPENAI_URL = "https://api.openai.com/v1"
_ANTHROPIC_URL = "https://api.anthropic.com"


def model_ids(settings: RunnerSettings) -> list[str]:
    """The model on each API to try, in order. Only `openai:` at a server of the user's has a second."""
    provider, colon, name = settings.model.partition(":")
    if not colon and provider != "test":
        raise UserError(f"model {provider!r} names no provider; write it like 'openai:{provider}'")
    if provider != "openai" or not server_of(settings):
        return [settings.model]
    responses, chat = settings.model, f"openai-chat:{name}"
    # Other servers do chat completions best: llama.cpp's Responses API calls a cut reply completed.
    return [responses, chat] if maker_of(settings.model) == "OpenAI" else [chat, responses]


def connect(settings: RunnerSettings, model_id: str, http: httpx2.AsyncClient) -> Model:
    """The model, with the SDK's retries off and on our client wherever the provider allows that."""
    try:
        model = infer_model(model_id, partial(_provider, settings, http))
    except UserError:
        raise
    except Exception as error:
        # Each provider's SDK has its own errors.
        raise unusable(settings, _advice(settings, error)) from error
    if model.system in ("openai", "anthropic"):
        # These take any schema, so the author's need not lose its titles. Others need their rewrite.
        model.profile["json_schema_transformer"] = None
    if speaks_chat(model) and model.profile.get("openai_chat_send_back_thinking_parts") != "tags":
        # The library would cut out tags that an answer only shows, and pass unfinished reasoning as an answer.
        model.profile["thinking_tags"] = _UNUSED_TAGS
    return model


def speaks_chat(model: Model) -> bool:
    # By name, since importing the class would load OpenAI's SDK for every provider.
    return any(kind.__name__ == "OpenAIChatModel" for kind in type(model).__mro__)


def request_settings(settings: RunnerSettings, model: Model) -> ModelSettings:
    """What goes with each request. Raises `UserError` for a setting that pydantic-ai would drop."""
    given = settings.model_settings
    values = {
        "temperature": temperature_to_send(settings),
        "max_tokens": given.max_output_tokens,
        "thinking": given.thinking,
        "cache": given.cache or None,
        "seed": given.seed,
        "service_tier": given.service_tier,
        "extra_body": given.extra_body or None,
    }
    dropped = set(model.unsupported_settings) - {"temperature", "cache"}
    if not model.profile.get("supports_thinking"):
        dropped.add("thinking")
    sent = {key: value for key, value in values.items() if value is not None}
    for key in sorted(dropped & sent.keys()):
        raise unsendable(settings, "max_output_tokens" if key == "max_tokens" else key)
    return cast(ModelSettings, sent)


def _provider(settings: RunnerSettings, http: httpx2.AsyncClient, name: str) -> Provider[Any]:
    gateway = name.startswith("gateway/")
    build: Any = partial(infer_provider, name) if gateway else infer_provider_class(name)
    accepted = inspect.signature(build).parameters
    if settings.base_url and "base_url" not in accepted:
        raise UserError(
            f"provider {name!r} takes no base URL; drop it, or use 'openai:MODEL' for a compatible server"
        )
    options: dict[str, Any] = {} if gateway else _address_and_key(settings)
    # Some SDKs, such as Groq's, take only a client of the older httpx.
    if "http_client" in accepted and not str(accepted["http_client"].annotation).startswith("httpx."):
        options["http_client"] = http
    provider: Provider[Any] = build(**{k: v for k, v in options.items() if v and k in accepted})
    if hasattr(provider.client, "max_retries"):
        provider.client.max_retries = 0
    return provider


def _address_and_key(settings: RunnerSettings) -> dict[str, str]:
    provider, server = provider_of(settings.model), server_of(settings)
    if provider == "openai":
        return {"base_url": server or _OPENAI_URL, "api_key": api_key(settings, needed=not server) or NO_KEY}
    if provider == "anthropic":
        return {"base_url": server or _ANTHROPIC_URL, "api_key": api_key(settings, needed=False)}
    return {"base_url": settings.base_url, "api_key": api_key(settings, needed=False)}


def _advice(settings: RunnerSettings, error: Exception) -> str:
    extra = provider_of(settings.model).removesuffix("-cloud")
    if isinstance(error, ImportError) and extra in _EXTRAS:
        return f"it needs the {extra} extra; install again from your source, as 'skilllens[{extra}] @ URL'"
    # The library's message, without the ways out that only a Python caller has.
    text, cut, _ = str(error).partition(" or pass it via")
    return text if cut else " ".join(text.split())
