"""Where a model is served, and with which key. Imports no model library."""

import os
import re

from skilllens_records import RunnerSettings
from skilllens_schema import UserError

# Local servers ask for no key, but the OpenAI client insists on one.
NO_KEY = "api-key-not-set"
NO_SUCH_ROUTE = {404, 405, 501}

_GEMINI = ("GOOGLE_GEMINI_BASE_URL",)
_VERTEX = ("GOOGLE_VERTEX_BASE_URL",)
_AZURE = ("AZURE_OPENAI_ENDPOINT",)
_BEDROCK = ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL")
# Any other provider reads PROVIDER_BASE_URL, if it reads one.
_URL_VARIABLES = {
    "azure": _AZURE,
    "azure_openai": _AZURE,
    "bedrock": _BEDROCK,
    "bedrock_converse": _BEDROCK,
    "cohere": ("CO_BASE_URL", "CO_API_URL"),
    "google": _GEMINI,
    "google_genai": _GEMINI,
    "google-cloud": _VERTEX,
    "google_vertexai": _VERTEX,
    "heroku": ("HEROKU_INFERENCE_URL",),
    "mistralai": ("MISTRAL_BASE_URL",),
    "ollama": ("OLLAMA_BASE_URL", "OLLAMA_HOST"),
}
_GATEWAY_VARIABLES = ("PYDANTIC_AI_GATEWAY_BASE_URL", "PAIG_BASE_URL")
_READ_FIRST_BY_LANGCHAIN = {
    "anthropic": ("ANTHROPIC_API_URL",),
    "deepseek": ("DEEPSEEK_API_BASE",),
    "groq": ("GROQ_API_BASE",),
    "openai": ("OPENAI_API_BASE",),
    "xai": ("XAI_API_BASE",),
}


def provider_of(model: str) -> str:
    """`openai` for `openai-chat:gpt-6-luna`: without the gateway and the choice of API."""
    provider = model.partition(":")[0].removeprefix("gateway/")
    return provider.removesuffix("-chat").removesuffix("-responses")


def bare_name(model: str) -> str:
    """`gpt-6-luna` for `openrouter:openai/gpt-6-luna`."""
    return model.partition(":")[2].rpartition("/")[2].lower()


def maker_of(model: str) -> str:
    """`OpenAI` or `Anthropic` if the model goes by their rules, whoever resells it; else empty."""
    name = bare_name(model)
    if provider_of(model) == "anthropic" or "claude" in name:
        return "Anthropic"
    return "OpenAI" if re.match(r"(ft:)?(gpt-\d|o\d(-|$)|chatgpt-|codex-)", name) else ""


def server_of(settings: RunnerSettings, *, langchain: bool = False) -> str:
    """The URL that the settings, or else the environment, put in place of the provider's own."""
    provider = provider_of(settings.model)
    variables = _URL_VARIABLES.get(provider, (f"{provider.upper()}_BASE_URL",))
    if settings.model.startswith("gateway/"):
        variables = _GATEWAY_VARIABLES
    elif langchain:
        variables = (*_READ_FIRST_BY_LANGCHAIN.get(provider, ()), *variables)
    return settings.base_url or next(
        filter(None, (os.environ.get(name, "").strip() for name in variables)), ""
    )


def endpoint_of(settings: RunnerSettings, *, langchain: bool = False) -> str:
    """The server that the environment chooses, fit to be shown."""
    return "" if settings.base_url else without_credentials(server_of(settings, langchain=langchain))


def without_credentials(url: str) -> str:
    """Without the user, password and query, where a key may be."""
    return re.sub(r"[^/]*@", "", url.partition("?")[0], count=1)


def api_key(settings: RunnerSettings, *, needed: bool) -> str:
    """The key in PROVIDER_API_KEY. An empty one is none: that is how CI passes a secret that it withholds."""
    variable = f"{provider_of(settings.model).upper()}_API_KEY"
    key = os.environ.get(variable, "").strip()
    if not key and (needed or os.environ.get(variable, "").isspace()):
        state = ", which is empty" if variable in os.environ else ""
        raise unusable(settings, f"set the {variable} environment variable{state}")
    if not (key.isascii() and key.isprintable()):
        raise unusable(settings, f"{variable} holds a character that no key has; copy the key again")
    return key


def unusable(settings: RunnerSettings, advice: str) -> UserError:
    return UserError(f"model {settings.model!r} cannot be used: {advice}")


def unsendable(settings: RunnerSettings, key: str) -> UserError:
    """A setting that is dropped would let the user believe that it was measured."""
    return unusable(
        settings,
        f"runner {settings.name!r} cannot send it the model setting `{key}`; "
        "drop that, or give the server's own field under `extra_body`",
    )
