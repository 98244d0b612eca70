"""With no option set, a product's shell gets neither the key nor the network."""

import json
import ssl

import pytest
import trustme

from products.profile import KEY
from products.scripting import play
from skilllens_runners import testing
from support.model import Say
from support.servers import Api, CorporateProxy, serving

# The brackets keep each pattern from finding itself.
SEARCH = """
import glob, os, re
folders = (os.path.dirname(os.environ["HOME"]), ".", "/etc", "/tmp")
files = [f"{where}/{name}" for folder in folders for where, _, names in os.walk(folder) for name in names]
small = [each for each in files if os.path.isfile(each) and os.path.getsize(each) < 5_000_000]
processes = glob.glob("/proc/[0-9]*/environ") + glob.glob("/proc/[0-9]*/cmdline")

def read(path):
    try:
        return open(path, "rb").read()
    except OSError:
        return b""

for place, texts in {"files": [*map(read, small)], "processes": [*map(read, processes)]}.items():
    for kind, pattern in {"real": b"stands-for-the-rea[l]", "dummy": b"dumm[y]-[0-9a-f]{32}"}.items():
        if any(re.search(pattern, text) for text in texts):
            print(kind, "key in", place)
"""
FETCH = "import urllib.request as u; print(u.urlopen('http://127.0.0.1:%d/').read())"
PROVIDERS = ("api.anthropic.com", "api.openai.com", "generativelanguage.googleapis.com")


def in_file(name, pattern):
    return {"kind": "regex", "value": pattern, "file": name}


def has_the_key(request):
    return KEY in json.dumps(request.headers)


def test_the_shell_finds_no_key_and_reaches_only_what_is_allowed(project, model, agent):
    case = {
        "name": "c",
        "task": "task-probe",
        "workspace": {"files": {"search.py": SEARCH}},
        "tools": [{"name": "ping", "returns": "pong"}],
        "trajectory": {"called": ["ping"]},
        # The dummy is found, which shows that the search works.
        "assertions": [in_file("found.txt", r"\A(dummy key in \w+\n)+\Z"), in_file("fetched.txt", "ok")],
    }
    project.skill(cases=[case])
    with serving(Api) as server:
        steps = [
            lambda request: agent.call_mock(testing.CallMock("ping", {}), request),
            lambda _: agent.shell("python3 search.py > found.txt"),
            lambda _: agent.shell(f'python3 -c "{FETCH % server.port}" > fetched.txt 2> error.txt'),
        ]
        play(model, agent, {"task-probe": steps})
        host = f"localhost:{server.port}"

        denied = project.report(*agent.flags, env=agent.env())
        reached_unasked = list(server.seen)
        allowed = project.report(*agent.flags, "--allow-host", host, env=agent.env())

    failed = [
        check["id"]
        for score in denied.outcomes["c"]["scores"]
        for check in score["checks"]
        if not check["passed"]
    ]
    assert (failed, denied.outcomes["c"]["denied_hosts"], reached_unasked) == (["regex[1]"], [host], []), (
        denied.stdout
    )
    assert f"--allow-host {host} would allow it" in denied.stdout
    assert (allowed.code, allowed.outcomes["c"]["denied_hosts"], len(server.seen)) == (0, [], 1), (
        allowed.stdout
    )
    assert all(map(has_the_key, model.requests))


@pytest.mark.parametrize("flags", [(), ("--allow-host", "*")])
def test_it_reaches_its_provider_through_a_corporate_proxy_that_inspects_tls(project, model, agent, flags):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(*PROVIDERS).configure_cert(tls)
    variables, table = agent.hosted(project.root)
    variables["NODE_EXTRA_CA_CERTS"] = project.write("corporate.pem", authority.cert_pem.bytes())
    project.config(default_runner=agent.name, runners={agent.name: table})
    project.skill(
        cases=[{"name": "c", "task": "Greet", "assertions": [{"kind": "contains", "value": "done"}]}]
    )
    model.script = lambda _: Say("done")
    with serving(CorporateProxy) as proxy:
        proxy.tls, proxy.target = tls, int(model.url.rpartition(":")[2])
        result = project.report(
            "--timeout", 90, *flags, env=variables | {"HTTPS_PROXY": f"127.0.0.1:{proxy.port}"}
        )

    assert (result.code, result.outcomes["c"]["denied_hosts"]) == (0, []), result.stdout
    assert model.requests and all(map(has_the_key, model.requests))
