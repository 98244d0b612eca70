"""`--help` and shell completion."""

import re
import subprocess

import pytest

from skilllens_cli._app import build_app

# What readline does on a Tab, after the last word.
TAB = """
source "$1"
shift
read -r function < <(complete -p skill-lens | sed 's/.*-F //; s/ .*//')
COMP_WORDS=(skill-lens "$@") COMP_CWORD=$# COMP_LINE="skill-lens $*"
COMP_POINT=${#COMP_LINE}
"$function" skill-lens "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""


def panels(text):
    """The first word of each entry, by the title of its panel."""
    found = re.findall(r"╭─ (.+?) ─+╮\n(.*?)╰", text, re.DOTALL)
    return {title: re.findall(r"^│ (?:[* ]  )?(\S+)", body, re.MULTILINE) for title, body in found}


def commands(app, words=()):
    for name in app:
        if name not in (*app.help_flags, *app.version_flags):
            yield from commands(app[name], (*words, name))
    if app.default_command:
        yield " ".join(words), app


def offered(project, script, *words):
    command = ["bash", "--norc", "-c", TAB, "bash", script, *words]
    done = subprocess.run(
        command, cwd=project.root, env=project.environment(), capture_output=True, text=True
    )
    return sorted(done.stdout.split())


def imported(result):
    return {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_a_newcomer_sees_run_init_and_list_first(project):
    result = project.run("--help")
    first, *between, last = panels(result.stdout).items()
    assert (result.code, first) == (0, ("Start here", ["run", "init", "list"]))
    assert between
    assert last == ("Options", ["--help", "--install-completion", "--show-completion", "--version"])


def test_every_command_and_argument_is_explained():
    found = dict(commands(build_app()))
    assert {"run", "runs show", "--install-completion"} <= found.keys()
    unexplained = [
        (words, argument.name)
        for words, app in found.items()
        for argument in app.assemble_argument_collection(parse_docstring=True)
        if argument.show and not argument.parameter.help
    ]
    assert not unexplained
    assert all(app.help for app in found.values())


def test_every_usage_line_names_its_arguments(capsys):
    app = build_app()
    for words, _ in commands(app):
        app.help_print(words.split())
        usage = capsys.readouterr().out.splitlines()[0]
        assert usage.startswith(f"Usage: skill-lens {words} ") and "ARGS" not in usage


def test_regrade_offers_no_flag_that_it_refuses(project):
    flags = {flag for each in panels(project.run("regrade", "--help").stdout).values() for flag in each}
    assert "--judge" in flags and not {"--runner", "--repeat", "--baseline", "--timeout"} & flags


@pytest.mark.parametrize(("words", "hint"), [(["list", "--colour"], "list --help"), (["lst"], "--help")])
def test_a_wrong_command_line_points_to_the_help_that_answers_it(project, words, hint):
    result = project.run(*words)
    assert (result.code, result.stderr.splitlines()[-1]) == (2, f"See: skill-lens {hint}")


@pytest.mark.parametrize("word", ["--help", "list"])
def test_completion_costs_other_commands_no_import(project, word):
    modules = imported(project.run(word, env={"PYTHONPROFILEIMPORTTIME": "1"}))
    assert "cyclopts" in modules
    assert not {"cyclopts.completion", "skilllens_engine", "trio"} & modules


def test_installed_completion_works_in_bash(project):
    project.skill()
    bashrc = project.home / ".bashrc"
    bashrc.write_text("alias mine=ls")

    for _ in range(2):
        assert project.run("--install-completion", "--shell", "bash").code == 0

    assert bashrc.read_text().startswith("alias mine=ls\n")
    assert bashrc.read_text().count('completions/skill-lens" ]') == 1
    assert offered(project, bashrc, "ru") == ["run", "runs"]
    assert offered(project, bashrc, "runs", "pr") == ["prune"]
    assert offered(project, bashrc, "run", "--html") == ["--html-output"]
    assert offered(project, bashrc, "lint", "--format", "sa") == ["sarif"]
    for words in (["run"], ["list"], ["lint"], ["init"], ["trial"], ["benchmark", "--skill-path"]):
        assert offered(project, bashrc, *words, "skills/gr") == ["skills/greeter"], words


def test_the_printed_script_works_and_changes_no_file(project):
    script = project.write("script", project.run("--show-completion", "--shell", "bash").stdout.encode())
    assert offered(project, script, "ini") == ["init"]
    assert not list(project.home.iterdir())


@pytest.mark.parametrize(
    ("shell", "mark"), [("zsh", "#compdef skill-lens"), ("fish", "complete -c skill-lens")]
)
def test_the_shell_is_the_users_own_by_default(project, shell, mark):
    assert mark in project.run("--show-completion", env={"SHELL": f"/bin/{shell}"}).stdout


def test_an_unknown_shell_is_asked_for(project):
    result = project.run("--install-completion", env={"SHELL": "/bin/tcsh"})
    assert (result.code, list(project.home.iterdir())) == (2, [])
    assert "--shell" in result.stderr


def test_a_script_that_cannot_be_written_is_named(project):
    (project.home / ".local").touch()
    result = project.run("--install-completion", "--shell", "bash")
    assert result.code == 2
    assert ".local" in result.stderr and "Not a directory" in result.stderr
