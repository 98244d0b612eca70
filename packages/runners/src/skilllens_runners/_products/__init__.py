"""Runners that start an installed agent. A product is a `Preset` and a `Trace`; the rest is shared."""
