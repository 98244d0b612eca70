"""`skill-lens --install-completion` and `--show-completion`."""

from typing import Annotated, Literal

from cyclopts import Parameter
from cyclopts.completion.detect import ShellDetectionError, detect_shell

from skilllens_reporting import plain_text
from skilllens_schema import UserError

from .._app import build_app
from .._terminal import show

Shell = Literal["bash", "zsh", "fish"]
ShellFlag = Annotated[Shell | None, Parameter(metavar="SHELL", help="Default: the one that you are in.")]

_LOADING = {
    "bash": "~/.bashrc loads it in every new shell.",
    "zsh": "Every new shell loads it, if ~/.zshrc runs compinit.",
    "fish": "Every new shell loads it.",
}


def install(*, shell: ShellFlag = None) -> None:
    shell = shell or _current_shell()
    try:
        path = build_app().install_completion(shell=shell)
    except OSError as error:
        raise UserError(
            f"{error.filename or 'the script'} cannot be written: {error.strerror}; "
            "--show-completion prints the script"
        ) from error
    show(plain_text(f"Wrote {path}\n{_LOADING[shell]}"))


def print_script(*, shell: ShellFlag = None) -> None:
    show(build_app().generate_completion(shell=shell or _current_shell()))


def _current_shell() -> Shell:
    try:
        shell = detect_shell()
    except ShellDetectionError:
        shell = None
    if shell is None or shell == "powershell":
        raise UserError("your shell is not known; name it with --shell bash, zsh or fish")
    return shell
