"""The only way out of a sandbox that has a `Network`: an HTTP proxy in the caller's process."""
