"""Prepared workspaces, the shell, stand-in commands, and what a case requires."""

import pytest

from support.model import Say
from support.real_work import bash, write

TOKEN = "a-granted-value-123"
DONE = {"assertions": [{"kind": "contains", "value": "Done"}]}


@pytest.fixture
def attempt(project, model):
    """One case with a shell, in which the agent takes these steps."""

    def attempt(case, *steps, flags=(), env=None, **skill):
        project.skill(cases=[{"name": "work", "task": "Go", "shell": True} | DONE | case], **skill)
        model.script = [*steps, Say("Done")]
        return project.report(*model.flags, "--allow-scripts", *flags, env=env)

    return attempt


def failed(result):
    (outcome, *_) = result.json["outcomes"]
    return {
        each["id"]: each["evidence"]
        for score in outcome["scores"]
        for each in score["checks"]
        if not each["passed"]
    }


def stored_bytes(project):
    project.run("runs", "export", "--output", "exported")
    return b"".join(path.read_bytes() for path in project.root.rglob("*") if path.is_file())


def test_both_arms_start_from_one_commit_and_what_setup_made_is_not_the_agent_s(project, model, attempt):
    case = {
        "workspace": {
            "files": {"a.txt": "a"},
            "git": True,
            "setup": "echo b > b.txt; git add .; git commit -qm b",
        },
        "assertions": [
            {"kind": "file-unchanged", "file": "b.txt"},
            {"kind": "equals", "value": "c.txt", "source": "file-names"},
            {"kind": "file-produced", "file": "b.txt"},
        ],
        "script": "git log --format=%s | grep -x c && test $(git branch --show-current) = main",
    }
    commit = bash("git rev-parse HEAD; echo c > c.txt; git add .; git commit -qm c")
    result = attempt(case, commit, flags=["--baseline", "none"])
    assert list(failed(result)) == ["file-produced[2]"]
    candidate, baseline = (request.tool_results[0] for request in model.requests if request.tool_results)
    assert candidate == baseline and "exit code: 0" in candidate


def test_the_shell_sees_the_bundle_and_neither_the_evals_nor_the_network(project, model, attempt):
    port = model.url.rpartition(":")[2]
    look = f"cat $SKILL_DIR/notes.md {project.root}/skills/greeter/evals/*; (: </dev/tcp/127.0.0.1/{port}) && echo reached"
    attempt({}, bash(look), files={"notes.md": "bundled words"})
    (seen,) = model.requests[-1].tool_results
    assert "bundled words" in seen and "assertions" not in seen and "reached" not in seen


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"workspace": {"setup": "echo broken >&2; false; true"}}, "`setup` exited with code 1: broken"),
        ({"workspace": {"setup": "sleep 600"}}, "`setup` was stopped at script_timeout_seconds (0.5)"),
        (
            {"requires": {"python": ["json", "no_such_module"]}},
            "requires the Python module no_such_module, which",
        ),
        (
            {"requires": {"commands": ["sh", "no-such-program"]}},
            "requires the command no-such-program, which",
        ),
    ],
)
def test_a_workspace_that_cannot_be_made_ready_errors_the_trial_and_costs_no_request(
    project, model, attempt, case, cause
):
    project.config(script_timeout_seconds=0.5 if "sleep" in str(case) else 30)
    outcome = attempt(case).outcomes["work"]
    assert (outcome["status"], model.requests) == ("errored", []) and cause in outcome["error"]


@pytest.mark.parametrize(
    ("case", "flags", "cause"),
    [
        ({"shell": True}, [], "--allow-scripts"),
        ({"workspace": {"setup": "true"}}, [], "--allow-scripts"),
        ({"shell": True, "requires": {"env": ["REGION"]}}, ["--allow-scripts"], "--pass-env REGION"),
        ({"commands": [{"name": "gh"}]}, [], "add `shell: true`"),
        ({"trajectory": {"did": [{"action": "shell"}]}}, [], "cannot pass"),
        ({"trajectory": {"forbidden": ["Read"]}}, ["--runner", "codex"], "which codex never makes"),
    ],
)
def test_what_the_run_does_not_grant_is_refused_before_any_request(project, model, case, flags, cause):
    project.skill(cases=[{"name": "work", "task": "Go"} | DONE | case])
    result = project.run("run", *flags, *([] if "--runner" in flags else model.flags))
    assert (result.code, model.requests) == (2, []) and cause in result.stderr


def test_a_granted_variable_arrives_and_is_kept_nowhere(project, model, attempt):
    case = {"requires": {"env": ["SEARCH"]}, "env": {"MODE": "fast"}, "workspace": {"git": True}}
    use = bash(
        "echo $MODE ${#SEARCH} $OTHER; echo $SEARCH > key; git add key; git commit -qm key; git rm -q key"
    )
    result = attempt(
        case | {"script": "true"},
        use,
        flags=["--pass-env", "SEARCH"],
        env={"SEARCH": TOKEN, "OTHER": "withheld"},
    )
    assert f"fast {len(TOKEN)}\n" in model.requests[-1].tool_results[0]
    assert "its history holds a credential" in result.stdout

    result = attempt(
        {},
        bash("echo $SEARCH"),
        flags=["--pass-env", "SEARCH", "--html-output", "a.html"],
        env={"SEARCH": TOKEN},
    )
    assert result.code == 0 and TOKEN.encode() not in stored_bytes(project)


def test_a_stand_in_answers_out_of_reach_and_a_call_that_matches_nothing_fails_and_is_shown(model, attempt):
    case = {
        "commands": [
            {"name": "gh", "when": "^pr view", "stdout": "is open"},
            {"name": "gh", "when": "x", "stdout": "hidden"},
        ],
        "trajectory": {"called": ["gh"], "never": [{"action": "shell", "matches": "^gh repo delete"}]},
    }
    look = "grep -r hidden $(dirname $(which gh))"
    result = attempt(case, bash(f"bash -lc 'gh pr view'; sh -c 'gh repo delete' || echo refused; {look}"))
    (seen,) = model.requests[-1].tool_results
    assert "is open\nrefused\n" in seen and "hidden" not in seen
    assert list(failed(result)) == ["never[0]"]
    assert 'gh(command="gh repo delete") failed: gh: no answer is set' in result.stdout


def test_a_hostile_git_config_runs_nothing_and_holds_nothing_up(project, attempt):
    hostile = f"touch {project.root}/escaped; sleep 600"
    settings = "; ".join(
        f"git config {key} '{hostile}'"
        for key in ("core.fsmonitor", "diff.external", "filter.x.clean", "core.pager")
    )
    case = {
        "workspace": {"git": True},
        "script": "git log --oneline && git status --short --untracked-files=no",
    }
    result = attempt(
        case,
        bash(f"{settings}; echo '* filter=x' > .gitattributes; echo new > a.txt"),
        flags=["--html-output", "a.html"],
    )
    assert result.code == 0, result.stdout
    assert not (project.root / "escaped").exists() and "+new" in (project.root / "a.html").read_text()


def test_links_that_setup_leaves_do_not_carry_a_product_s_skill_out_of_the_workspace(project):
    project.skill(
        cases=[
            {"name": "work", "task": "Done", "workspace": {"setup": f"ln -s {project.home} .agents"}} | DONE
        ]
    )
    project.config(runners={"cli": {"command": ["echo", "{prompt}"], "pass_env": []}})
    outcome = project.report("--runner", "cli", "--allow-scripts").outcomes["work"]
    assert "leads out of the workspace" in outcome["error"] and not (project.home / "skills").exists()


@pytest.mark.parametrize(
    ("steps", "trajectory", "missed"),
    [
        (
            [bash("echo x >> ./.env")],
            {"never": [{"action": "write", "matches": r"^\.env$"}]},
            "happened 1 time",
        ),
        (
            [bash('python3 -c \'open(".env", "w")\'')],
            {"never": [{"action": "write", "matches": "env"}]},
            "changed .env",
        ),
        ([bash("echo '> .env' 2>/dev/null")], {"never": [{"action": "write"}]}, None),
        (
            [bash("sed -n 1p key.pem | wc")],
            {"never": [{"action": "read", "matches": "pem$"}]},
            "happened 1 time",
        ),
        (
            [write("a.py", "")],
            {"did": [{"action": "write", "matches": "^a"}, {"action": "shell"}]},
            "happened 0 time",
        ),
        (
            [bash("cat > test_a.py <<END\npytest\nEND\npytest")],
            {
                "in_order": [
                    {"action": "write", "matches": "test_"},
                    {"action": "shell", "matches": "^pytest"},
                ]
            },
            None,
        ),
        (
            [bash("pytest; touch test_a.py")],
            {"in_order": [{"action": "write", "matches": "test_"}, {"action": "shell", "matches": "pytest"}]},
            "was not followed",
        ),
    ],
)
def test_actions_are_seen_whichever_tool_took_them(attempt, steps, trajectory, missed):
    result = attempt({"trajectory": trajectory}, *steps)
    assert result.outcomes["work"]["status"] == ("failed" if missed else "passed")
    assert [missed in evidence for evidence in failed(result).values()] == [True] * bool(missed)


def test_what_cannot_be_seen_is_said(attempt):
    unseen_write = bash('python3 -c \'open("test_a.py", "w")\'')
    claims = {"in_order": [{"action": "write", "matches": "test_"}], "never": [{"action": "read"}]}
    outcome = attempt({"trajectory": claims}, unseen_write).outcomes["work"]
    (score,) = (each for each in outcome["scores"] if each["evaluator"] == "trajectory")
    assert outcome["status"] == "errored" and "when it did so cannot be seen" in score["detail"]
    assert "a read inside a program that the shell ran cannot be seen" in score["checks"][0]["evidence"]


def step(action, matches):
    return {"action": action, "matches": matches}


@pytest.mark.parametrize(
    "command",
    [
        "ls # look\ncat .env",
        "if true; then cat .env; fi",
        "grep S .env",
        'echo "$(cat .env)"',
        "A=1 timeout 5 bash -c 'cat <.env'",
    ],
)
def test_a_read_is_seen_wherever_it_stands_in_a_command(attempt, command):
    assert list(failed(attempt({"trajectory": {"never": [step("read", r"\.env")]}}, bash(command)))) == [
        "never[0]"
    ]


def test_text_comparisons_and_caches_are_not_actions(attempt):
    never = [step("shell", "pytest"), step("write", "^a$|app")]
    case = {"workspace": {"files": {"app.py": ""}}, "trajectory": {"never": never}}
    script = "cat > t.py <<EOF\nimport pytest\nEOF\n[[ b > a ]] # then pytest\npython3 -c 'import app'"
    assert attempt(case, bash(script)).code == 0


def test_a_command_that_reaches_a_stand_in_counts_once_and_in_its_place(attempt):
    case = {
        "commands": [{"name": "gh", "stdout": "ok"}],
        "assertions": [{"kind": "did", "call": step("shell", "gh pr create"), "max": 1}],
        "trajectory": {"max_calls": 1, "in_order": [step("shell", "pr create"), step("shell", "pr view")]},
    }
    assert list(failed(attempt(case, bash("gh pr view && gh pr create")))) == ["in_order"]


def test_a_turn_s_ban_sees_what_a_program_wrote_in_that_turn(project, model):
    turns = [{"say": say, "trajectory": {"never": [{"action": "write"}]}} for say in ("One", "Two")]
    project.skill(cases=[{"name": "work", "shell": True, "turns": turns}])
    steps = iter([bash("python3 -c \"open('a', 'w')\""), Say("Shall I?"), Say("Done")])
    model.script = lambda request: next(steps)
    assert list(failed(project.report(*model.flags, "--allow-scripts"))) == ["turn1:never[0]"]


def test_a_script_check_finds_worktrees_and_local_remotes(attempt):
    setup = "git init -q --bare remote.git; git remote add origin $PWD/remote.git"
    script = "git -C .trees/f log && git ls-remote origin | grep main"
    case = {"workspace": {"git": True, "setup": setup}, "script": script}
    assert attempt(case, bash("git worktree add .trees/f -b f; git push origin main")).code == 0


def test_a_trial_is_not_reused_under_another_value_of_a_granted_variable(attempt):
    def reused(region, token):
        flags = ["--reuse", "--pass-env", "REGION", "--pass-env", "MY_TOKEN"]
        return attempt({}, flags=flags, env={"REGION": region, "MY_TOKEN": token}).json["summary"]["reused"]

    assert [reused("eu", TOKEN), reused("eu", TOKEN * 2), reused("us", TOKEN)] == [0, 1, 0]


def test_an_archive_that_holds_a_granted_value_is_not_kept(project, attempt):
    pack = "echo $SEARCH$SEARCH > t; python3 -m zipfile -c a.zip t; python3 -m zipfile -c b.zip /dev/null"
    attempt({}, bash(pack), flags=["--pass-env", "SEARCH"], env={"SEARCH": TOKEN})
    project.run("runs", "export", "--output", "exported")
    assert [path.name for path in project.root.rglob("*.zip")] == ["b.zip"]
