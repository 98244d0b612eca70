"""What a model accepts, by pydantic-ai's profiles. Both libraries go by it, so that they send the same."""

import re

from skilllens_records import RunnerSettings

from .._protocol import RunnerFault
from .providers import bare_name, maker_of, provider_of


def suffers_when_cold(model: str) -> bool:
    """Google warns that from Gemini 3 on, a temperature below 1 brings loops and worse reasoning."""
    return bool(re.match(r"gemini-(?![12]\.)", bare_name(model)))


def takes_images(model: str) -> bool:
    """By its family's name, since the profiles do not say."""
    families = (
        r"gpt-(4o|4\.1|4-turbo|[5-9])|^o3(?!-mini)|^o4|claude|gemini|grok-[4-9]|pixtral|llava|vision|-vl\b"
    )
    return bool(re.search(families, bare_name(model).lower()))


def rejects_temperature(settings: RunnerSettings) -> bool:
    """Whether a request with a temperature would be refused."""
    if provider_of(settings.model) == "anthropic":
        return True  # The version of the API that its SDK speaks takes none, for any model.
    if maker_of(settings.model) == "Anthropic":
        from pydantic_ai.profiles.anthropic import anthropic_model_profile

        name = "claude" + bare_name(settings.model).partition("claude")[2].replace(".", "-")
        profile = anthropic_model_profile(name) or {}
        return bool(profile.get("anthropic_disallows_sampling_settings") or settings.model_settings.thinking)
    return _reasons_at_openai(settings)


def temperature_to_send(settings: RunnerSettings) -> float | None:
    return None if rejects_temperature(settings) else settings.temperature


def tools_need_responses_api(settings: RunnerSettings) -> bool:
    """Whether chat completions would refuse tools, as they do while OpenAI's newer models reason."""
    if provider_of(settings.model) != "openai" or not _reasons_at_openai(settings):
        return False
    from pydantic_ai.providers.openai import OpenAIProvider

    profile = OpenAIProvider.model_profile(bare_name(settings.model)) or {}
    return bool(profile.get("openai_chat_function_tools_require_reasoning_off"))


def no_tools_over_chat(settings: RunnerSettings) -> RunnerFault:
    name = settings.model.partition(":")[2]
    return RunnerFault(
        f"{name} takes no tools over chat completions while it reasons; use 'openai:{name}' at a server with "
        "the Responses API, set `thinking = false` under [model_settings] if the model allows that, "
        "or give --model the name of the model that your server has",
        fatal=True,
        setup=True,
    )


def _reasons_at_openai(settings: RunnerSettings) -> bool:
    if maker_of(settings.model) != "OpenAI":
        return False
    from pydantic_ai.profiles.openai import openai_model_profile

    profile, thinking = openai_model_profile(bare_name(settings.model)), settings.model_settings.thinking
    if not profile.get("openai_supports_reasoning"):
        return False
    if thinking is None:
        return bool(profile.get("thinking_enabled_by_default"))
    return bool(thinking or profile.get("thinking_always_enabled"))
