"""The comment and the marks, against a stand-in for GitHub's API.

Like GitHub's, it gives 30 comments a page, or up to 100 if asked, with a `Link` header, and
refuses a body past 65,536 characters.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from support.model import Say

pytestmark = pytest.mark.slow

THREAD = "/repos/team/skills/issues/7/comments"


class GitHub(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        assert address.path == THREAD
        query = dict(parse_qsl(address.query))
        size, page = min(100, int(query.get("per_page", 30))), int(query.get("page", 1))
        link = f'<{self.server.url}{THREAD}?per_page={size}&page={page + 1}>; rel="next"'
        self.answer(
            200,
            self.server.comments[(page - 1) * size : page * size],
            link * (page * size < len(self.server.comments)),
        )

    def do_POST(self):
        comments, body = (
            self.server.comments,
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"],
        )
        if self.headers["Authorization"] != "Bearer writes":
            return self.answer(403, {"message": "Resource not accessible by integration"})
        if len(body) > 65_536:
            return self.answer(422, {"message": "Validation Failed"})
        if (self.command, self.path) == ("POST", THREAD):
            comments.append({"id": len(comments), "body": body, "user": {"login": "github-actions[bot]"}})
        else:
            comments[int(self.path.removeprefix("/repos/team/skills/issues/comments/"))]["body"] = body
        return self.answer(200, {})

    do_PATCH = do_POST

    def answer(self, status, content, link=""):
        self.send_response(status)
        self.send_header("Link", link)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def github(project):
    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.url, server.comments = f"http://127.0.0.1:{server.server_port}", []
        event = project.tmp / "event.json"
        event.write_text(json.dumps({"pull_request": {"number": 7, "head": {"sha": "abc123"}}}))
        server.env = {
            "GITHUB_API_URL": server.url,
            "GITHUB_SERVER_URL": "https://github.test",
            "GITHUB_REPOSITORY": "team/skills",
            "GITHUB_RUN_ID": 1,
            "GITHUB_EVENT_PATH": event,
            "GITHUB_WORKSPACE": project.root,
            "TOKEN": "writes",
        }
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def cases(count, value):
    return [
        {"name": f"@all {n}", "task": "task", "assertions": [{"kind": "contains", "value": value}]}
        for n in range(count)
    ]


def test_a_second_push_updates_the_one_comment(project, model, action, github):
    project.skill(cases=cases(150, "absent\n::stop-commands::x"))
    model.script = [Say("@everyone ``` " * 60)]
    inputs = {"comment": "true", "runner": "pydantic-ai", "base-url": f"{model.url}/v1", "concurrency": "8"}
    github.comments += ({"id": n, "body": "Looks good", "user": {"login": "someone"}} for n in range(130))

    first = action(inputs, env=github.env)

    (posted,) = github.comments[130:]
    assert first.code == 1 and 60_000 < len(posted["body"]) <= 65_536
    assert (
        "https://github.test/artifacts/1" in posted["body"] and "@all" not in posted["body"].split("````")[0]
    )
    marks = [line for line in first.log.splitlines() if line.startswith("::")]
    assert len(marks) == 10 and marks[0].startswith(
        "::error file=skills/greeter/evals/greeter.eval.yaml,line=2,"
    )

    copied = github.comments[0]["body"] = posted["body"]
    project.skill(cases=cases(1, "everyone"))
    assert action(inputs, env=github.env).code == 0
    assert (
        len(github.comments) == 131
        and "gate passed" in posted["body"]
        and github.comments[0]["body"] == copied
    )


def test_a_read_only_token_fails_nothing(project, action, github):
    project.skill(cases=cases(1, "task"))
    job = action({"comment": "true"}, env=github.env | {"TOKEN": "reads"})
    assert (job.code, github.comments) == (0, []) and "::warning::The job's token may not comment" in job.log


def test_the_artifacts_of_shards_are_joined(project, action):
    project.skill("a", cases(1, "task")), project.skill("b", cases(1, "absent"))
    for number in (1, 2):
        for name, content in action({"shard": f"{number}/2", "name": f"shard {number}"}).files.items():
            project.write(f"shards/{number}/{name}", content)
    job = action({"import": "shards/*"})
    assert (job.code, job.report["summary"]["total"], job.report["partial"]) == (1, 2, "")
