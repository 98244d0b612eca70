"""Which server each well-known key is for."""

from collections.abc import Mapping
from typing import NamedTuple


class Vendor(NamedTuple):
    name: str
    """As a product's configuration calls it."""
    keys: tuple[str, ...]
    """The variables that may hold its key."""
    url_variable: str
    default_urls: tuple[str, ...] = ()
    """Each may hold `{region}` or `{resource}`."""

    def urls(self, variables: Mapping[str, str]) -> tuple[str, ...]:
        """Where a product with these variables will send its requests."""
        if url := variables.get(self.url_variable, "").strip():
            return (url,)
        region = variables.get("AWS_REGION") or variables.get("AWS_DEFAULT_REGION") or "us-east-1"
        resource = variables.get("ANTHROPIC_FOUNDRY_RESOURCE", "")
        known = (url for url in self.default_urls if resource or "{resource}" not in url)
        return tuple(url.format(region=region, resource=resource) for url in known)


_GEMINI_API = "https://generativelanguage.googleapis.com"

VENDORS = (
    Vendor(
        "anthropic",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        "ANTHROPIC_BASE_URL",
        ("https://api.anthropic.com/v1",),
    ),
    Vendor("openai", ("OPENAI_API_KEY", "CODEX_API_KEY"), "OPENAI_BASE_URL", ("https://api.openai.com/v1",)),
    Vendor(
        "google",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
        "GOOGLE_GEMINI_BASE_URL",
        (_GEMINI_API,),
    ),
    Vendor(
        "google-vertex", ("GOOGLE_API_KEY",), "GOOGLE_VERTEX_BASE_URL", ("https://aiplatform.googleapis.com",)
    ),
    Vendor("openrouter", ("OPENROUTER_API_KEY",), "OPENROUTER_BASE_URL", ("https://openrouter.ai/api/v1",)),
    Vendor("opencode", ("OPENCODE_API_KEY",), "", ("https://opencode.ai/zen",)),
    Vendor(
        "copilot", ("COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"), "COPILOT_PROVIDER_BASE_URL"
    ),
    Vendor(
        "amazon-bedrock",
        ("AWS_BEARER_TOKEN_BEDROCK",),
        "ANTHROPIC_BEDROCK_BASE_URL",
        ("https://bedrock-runtime.{region}.amazonaws.com",),
    ),
    Vendor(
        "foundry",
        ("ANTHROPIC_FOUNDRY_API_KEY",),
        "ANTHROPIC_FOUNDRY_BASE_URL",
        ("https://{resource}.services.ai.azure.com/anthropic",),
    ),
)
