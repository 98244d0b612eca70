"""What agent products, and our own tool loop, call the tools that they all have."""

# In lower case, Claude Code's name first. Codex has one tool that both writes and edits files.
_SAME_JOB = (
    {"read", "read_file", "view"},
    {"write", "write_file", "create", "apply_patch", "file_change"},
    {"edit", "multiedit", "replace", "apply_patch", "file_change"},
    {"bash", "shell", "run_shell_command", "command_execution", "exec_command", "execute", "run_script"},
    {"glob", "list_files", "list_directory", "ls"},
    {"grep", "grep_search"},
    {"webfetch", "web_fetch"},
    {"websearch", "web_search", "google_web_search"},
    {"skill", "activate_skill"},
    {"task", "agent"},
    {"todowrite", "write_todos"},
    {"askuserquestion", "ask_user"},
    {"notebookedit"},
)
COMMON_TOOLS = tuple(sorted({name for names in _SAME_JOB for name in names}))


def same_tool(one: str, other: str) -> bool:
    """Whether two names are those of a common tool that does one job, such as `Write` and `write_file`."""
    pair = {one.lower(), other.lower()}
    return any(pair <= names for names in _SAME_JOB)
