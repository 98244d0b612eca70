"""Commands in a container of Podman or Docker."""
