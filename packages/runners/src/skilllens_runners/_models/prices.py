"""Whether a model has a price, and what a reply cost."""

from collections.abc import Callable
from typing import Any

from skilllens_records import RunnerSettings, Usage
from skilllens_schema import Price

from .providers import provider_of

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
# The library remembers the models that it finds, and searches its whole list each time for any other.
_unlisted: set[tuple[str | None, object]] = set()


def why_unpriced(settings: RunnerSettings) -> str:
    if priced(settings, "", input_tokens=1, output_tokens=0).cost_usd is None:
        return f"genai-prices knows no price for {settings.model}; {how_to_price(settings.model)}"
    return ""


def how_to_price(model: str) -> str:
    return (
        f'give `input` and `output`, in dollars a million tokens, under [prices."{model}"] in skill-lens.toml'
    )


def at_price(
    price: Price,
    input_tokens: int,
    output_tokens: int,
    cache_read_tokens: int = 0,
    cache_write_tokens: int = 0,
) -> float:
    """The cost in dollars at a price that the user gave. Input includes cached tokens."""
    uncached = max(0, input_tokens - cache_read_tokens - cache_write_tokens)
    read = price.input if price.cache_read is None else price.cache_read
    write = price.input if price.cache_write is None else price.cache_write
    cached = cache_read_tokens * read + cache_write_tokens * write
    return (uncached * price.input + cached + output_tokens * price.output) / 1e6


def priced(settings: RunnerSettings, served: str, **counts: int) -> Usage:
    """The usage of one reply from its counts, named as in genai-prices. Input includes cached tokens."""
    tokens = counts["input_tokens"] + counts["output_tokens"]
    if settings.price:
        return Usage(tokens=tokens, cost_usd=at_price(settings.price, **counts))
    import genai_prices

    provider, name = provider_of(settings.model), served or settings.model.partition(":")[2]
    provider = _PRICED_AS.get(provider, provider)
    return looked_up(
        tokens,
        name,
        provider,
        lambda: genai_prices.calc_price(genai_prices.Usage(**counts), name, provider_id=provider),
    )


def looked_up(tokens: int, model: str | None, where: object, calculate: Callable[[], Any]) -> Usage:
    """At the price that genai-prices calculates for a model at a provider."""
    try:
        if (model, where) not in _unlisted:
            return Usage(tokens=tokens, cost_usd=float(calculate().total_price))
    except LookupError:
        _unlisted.add((model, where))
    except ValueError:
        pass  # These counts cannot be priced, and the next may be.
    return unpriced(tokens, model)


def unpriced(tokens: int, model: str | None) -> Usage:
    return Usage(tokens=tokens, cost_usd=None, cost_note=f"no price is known for {model}")
