"""Keeps the manual true: its commands are run, their output is compared, and its tables come from the code."""
