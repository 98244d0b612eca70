"""Whether a model has a price."""

from skilllens_records import RunnerSettings


def why_unpriced(settings: RunnerSettings) -> str:
    from genai_prices import Usage, calc_price

    provider, _, name = settings.model.partition(":")
    provider = provider.removeprefix("gateway/").removesuffix("-chat").removesuffix("-responses")
    try:
        calc_price(Usage(input_tokens=1), name, provider_id=provider)
    except LookupError:
        return f"genai-prices knows no price for {settings.model}"
    return ""
