"""How one product is pointed at the scripted model, and how that model calls the product's tools."""

import shlex
from importlib import import_module

from support.conformance import ServedModel

KEY = "sk-stands-for-the-real-key"
PROFILES = ("claude-code", "codex", "copilot", "opencode", "pi", "gemini", "acp-claude", "acp-codex")


class Profile(ServedModel):
    """Each module in `profiles` has a subclass named `Agent`, which also says `call_mock` and `load_skill`."""

    name: str
    package: str
    measures: frozenset[str]
    """Those of tokens, cost_usd and model that the product reports."""
    unmet_checks: tuple[str, ...] = ()
    """Conformance checks that the product gives no means to pass. Say why beside them."""
    flags: tuple[str, ...] = ()
    """Flags that let the product's shell reach outside the workspace."""

    def env(self):
        """Variables for the command."""
        return {}

    def table(self, folder):
        """The `[runners.NAME]` table. Files that it names go in `folder`."""
        return {}

    def hosted(self, folder):
        """The variables and table with which it goes to a provider's own server, over TLS."""
        return self.env() | {"ANTHROPIC_BASE_URL": None, "GOOGLE_GEMINI_BASE_URL": None}, self.table(folder)

    def shell(self, command):
        raise NotImplementedError

    def is_aside(self, request):
        """A request that is no part of the conversation, such as one for a title."""
        return False

    def write_file(self, step, request):
        return self.shell(f"printf %s {shlex.quote(step.content)} > {shlex.quote(step.path)}")


def load_profile(name):
    if name not in PROFILES and not name.startswith("acp-"):
        raise SystemExit(f"no product named {name}; choose from {', '.join(PROFILES)}")
    return import_module(f"products.profiles.{name.replace('-', '_')}").Agent
