"""Workflows that test the tests: `audit suite` and `audit judge`."""
