"""Whether a model has a price, and what a reply cost."""

from skilllens_records import RunnerSettings, Usage

_NO_COUNTS = "the provider reported no token counts"
UNCOUNTED = Usage(tokens=None, cost_usd=None, usage_note=_NO_COUNTS, cost_note=_NO_COUNTS)

# LangChain's names for providers, where genai-prices has another.
_PRICED_AS = {
    "azure_openai": "azure",
    "bedrock_converse": "aws",
    "google_genai": "google",
    "google_vertexai": "google",
    "mistralai": "mistral",
}


def why_unpriced(settings: RunnerSettings) -> str:
    if priced(settings, "", input_tokens=1, output_tokens=0).cost_usd is None:
        return f"genai-prices knows no price for {settings.model}"
    return ""


def priced(settings: RunnerSettings, served: str, **counts: int) -> Usage:
    """The usage of one reply from its counts, named as in genai-prices. Input includes cached tokens."""
    import genai_prices

    provider, _, requested = settings.model.partition(":")
    provider = provider.removeprefix("gateway/").removesuffix("-chat").removesuffix("-responses")
    name, tokens = served or requested, counts["input_tokens"] + counts["output_tokens"]
    try:
        usage = genai_prices.Usage(**counts)
        price = genai_prices.calc_price(usage, name, provider_id=_PRICED_AS.get(provider, provider))
    except (LookupError, ValueError):
        return unpriced(tokens, name)
    return Usage(tokens=tokens, cost_usd=float(price.total_price))


def unpriced(tokens: int, model: str | None) -> Usage:
    return Usage(tokens=tokens, cost_usd=None, cost_note=f"no price is known for {model}")
