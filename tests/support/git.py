"""A real git repository around a project."""

import subprocess


class Git:
    def __init__(self, project):
        self._project = project
        self("init", "--initial-branch=main")

    def __call__(self, *args, cwd=None):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = ["git", *identity, *map(str, args)]
        options = {"env": self._project.environment(), "capture_output": True, "text": True}
        return subprocess.run(command, cwd=cwd or self._project.root, check=True, **options).stdout.strip()

    def commit(self):
        self("add", "--all")
        self("commit", "--allow-empty", "--message", "Change")
        return self("rev-parse", "HEAD")
