"""Workflows that look for a better version of one skill: `ablate` and `optimize`."""
