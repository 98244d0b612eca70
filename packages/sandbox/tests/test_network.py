"""A command's network holds what its policy lists, and no key."""

import hashlib
import json
import socket
import ssl
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from skilllens_sandbox import Endpoint, Key, Network, Policy, installation_of, run, run_blocking, spawn
from skilllens_sandbox._gateway.keys import Mask
from support.servers import Api, CorporateProxy, serving

KEY = Key("sk-real-0123456789abcdef")
FETCH = """
import json, sys, urllib.error, urllib.request
for url, options in json.loads(sys.argv[1]):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, **options)) as reply:
            print(reply.status, reply.read().decode())
    except urllib.error.HTTPError as error:
        print(error.code, error.read().decode().strip())
    except OSError:
        print("no answer")
"""
BEARER = {"headers": {"Authorization": f"Bearer {KEY.dummy}"}}
sandboxed = pytest.mark.needs_sandbox


@pytest.fixture(autouse=True)
def _no_proxy_of_this_machine(monkeypatch):
    for name in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{name}_proxy", raising=False)
        monkeypatch.delenv(f"{name.upper()}_PROXY", raising=False)


@pytest.fixture
def api():
    with serving(Api) as server:
        server.url = f"http://127.0.0.1:{server.port}"
        yield server


def policy(**network):
    return Policy(readable=installation_of(sys.executable), network=Network(**network))


def python(code, *arguments, **network):
    return run_blocking([sys.executable, "-c", code, *map(str, arguments)], policy(**network), cwd=Path("/"))


def fetch(*requests, **network):
    done = python(
        FETCH, json.dumps([(each, {}) if isinstance(each, str) else each for each in requests]), **network
    )
    return done.stdout.decode().splitlines(), done.traffic


@sandboxed
@pytest.mark.parametrize("allowed", ["127.0.0.1:{port}", "localhost", "*"])
def test_a_server_is_reached_only_once_it_is_allowed_with_or_without_the_proxy(api, allowed):
    direct = f"import socket; socket.create_connection(('127.0.0.1', {api.port}))"
    answers, traffic = fetch(
        api.url, "https://example.invalid/", "http://example.invalid:81/", hosts=["localhost:1"]
    )
    assert answers == ["no answer", "no answer", "403 the sandbox allows no connection to example.invalid:81"]
    assert traffic.denied == [f"localhost:{api.port}", "example.invalid:443", "example.invalid:81"]
    assert (python(direct).exit_code, api.seen) == (1, [])

    hosts = [allowed.format(port=api.port)]
    assert (fetch(api.url, hosts=hosts)[0], python(direct, hosts=hosts).exit_code) == (["200 ok"], 0)


@sandboxed
def test_the_key_goes_to_its_endpoint_alone_and_never_comes_back(api):
    with serving(Api) as other:
        elsewhere = f"http://127.0.0.1:{other.port}/v1/echo"
        network = {"hosts": [f"localhost:{other.port}"], "endpoints": [Endpoint(f"{api.url}/v1", [KEY])]}
        quoted = {"headers": {"X-Note": KEY.dummy, "Host": "other.example"}}
        outside = [
            (f"{api.url}{path}", BEARER) for path in ("/admin", "/v1x", "/v1/../admin", "/v1/%2e%2e/admin")
        ]
        trace = (f"{api.url}/v1", BEARER | {"method": "TRACE"})
        echo = f"{api.url}/v1/echo"
        answers, _ = fetch((echo, BEARER), (echo, quoted), (elsewhere, BEARER), *outside, trace, **network)

    first, second = api.seen
    assert (first["authorization"], answers[0]) == (
        f"Bearer {KEY.secret}",
        f"200 Bearer {'*' * len(KEY.secret)}",
    )
    assert (second["x-note"], second["host"]) == (KEY.dummy, f"127.0.0.1:{api.port}")
    assert answers[2] == f"200 Bearer {KEY.dummy}"
    assert [answer[:3] for answer in answers[3:]] == ["403"] * 5


@sandboxed
@pytest.mark.parametrize("hosts", [[], ["*"]])
def test_a_corporate_proxy_and_its_authority_carry_the_key_over_tls(monkeypatch, tmp_path, hosts):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("api.example.invalid", "files.example.invalid").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "corporate.pem")
    network = {
        "hosts": [*hosts, "*.example.invalid"],
        "endpoints": [Endpoint("https://api.example.invalid", [KEY])],
    }
    urls = ["https://api.example.invalid", "https://files.example.invalid", "http://files.example.invalid"]
    with serving(Api) as api, serving(CorporateProxy) as proxy:
        proxy.tls, proxy.target = tls, api.port
        for name in ("HTTPS_PROXY", "HTTP_PROXY"):
            monkeypatch.setenv(name, f"http://me:p%40ss@127.0.0.1:{proxy.port}")
        (refused,), traffic = fetch((urls[0], BEARER), **network)
        monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(tmp_path / "corporate.pem"))
        answers, _ = fetch(*((url, BEARER) for url in urls), **network)
        variables = python("import os; print(os.environ)", **network).stdout.decode()

    assert refused.startswith("502") and "CERTIFICATE_VERIFY_FAILED" in traffic.failures[0]
    assert answers == ["200 ok"] * 3
    assert [each["authorization"] for each in api.seen] == [
        f"Bearer {key}" for key in (KEY.secret, KEY.dummy, KEY.dummy)
    ]
    assert {login for _, login in proxy.seen} == {"me:p@ss"} and "p%40ss" not in variables


@sandboxed
async def test_a_streamed_reply_is_not_held_back(api):
    """The server sends its second event only once the command has shown the first."""
    api.go_on = threading.Event()
    code = "import sys, urllib.request as u\nfor line in u.urlopen(sys.argv[1]): print(line.decode(), end='', flush=True)"
    network = policy(endpoints=[Endpoint(api.url, [KEY])])
    async with spawn([sys.executable, "-c", code, f"{api.url}/stream"], network, cwd=Path("/")) as running:
        assert await running.process.stdout.receive_some() == b"first\n"
        api.go_on.set()
        assert await running.process.stdout.receive_some() == b"second\n"


@sandboxed
def test_one_connection_carries_many_requests_a_large_body_and_an_upgrade(api):
    code = """
import http.client, sys
connection, headers = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1])), {"x-api-key": sys.argv[2]}
for path in ("/digest", "/hang-up", "/digest"):
    connection.request("POST", path, iter([b"x" * 1_000_000] * 5), headers | {"Content-Length": "5000000"})
    print(connection.getresponse().read().decode())
connection.request("GET", "/upgrade", headers=headers | {"Connection": "Upgrade", "Upgrade": "websocket"})
print(connection.sock.recv(999).split()[1].decode())
connection.sock.sendall(b"ping\\n")
print(connection.sock.recv(999).decode().strip())
"""
    done = python(code, api.port, KEY.dummy, endpoints=[Endpoint(api.url, [KEY])])

    digest = hashlib.sha256(b"x" * 5_000_000).hexdigest()
    assert done.stdout.decode().split() == [digest, "ok", digest, "101", "PING"], done.stderr
    assert [each["x-api-key"] for each in api.seen] == [KEY.secret] * 4


@sandboxed
def test_a_command_reaches_a_server_of_its_own_and_not_the_hosts_on_that_port(api):
    code = f"""
import http.server, threading, urllib.request
def status():
    try:
        return urllib.request.urlopen("{api.url}/").status
    except OSError:
        return "none"
print(status())
server = http.server.HTTPServer(("127.0.0.1", {api.port}), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(status())
"""
    done = python(code)
    assert (done.stdout.split(), done.traffic.denied, api.seen) == ([b"none", b"200"], [], [])


@sandboxed
def test_an_allowed_name_that_leads_to_this_machine_is_denied(api, monkeypatch):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: look_up("127.0.0.1", *rest))

    answers, traffic = fetch(f"http://own.example.invalid:{api.port}/", hosts=["*.example.invalid"])

    assert (answers[0][:3], traffic.denied, api.seen) == ("403", [f"own.example.invalid:{api.port}"], [])


@sandboxed
def test_nonsense_sent_to_the_proxy_harms_nothing(api):
    code = f"""
import os, socket, urllib.request
address = ("127.0.0.1", int(os.environ["HTTP_PROXY"].rpartition(":")[2]))
lines = ["\\0", "GET / HTTP/1.1", "CONNECT * HTTP/1.1", "CONNECT a:0 HTTP/1.1", "GET http://[ HTTP/1.1",
         "GET http://a..example.invalid/ HTTP/1.1", "GET http://a/ HTTP/1.0", "CONNECT localhost:{api.port} HTTP/1.1"]
for line in lines * 20:
    with socket.create_connection(address) as connection:
        connection.sendall(line.encode() + b"\\r\\nHost: x\\r\\n\\r\\nGET \\xff HTTP/1.1\\r\\n\\r\\n")
        connection.recv(999)
print(urllib.request.urlopen("{api.url}").status)
"""
    done = python(code, hosts=["*..example.invalid"], endpoints=[Endpoint(api.url)])
    assert done.stdout == b"200\n", done.stderr


@sandboxed
async def test_a_command_starts_as_it_would_without_a_gateway_and_errors_stay_its_callers():
    script = "echo ${LC_CTYPE-unset}; ls /proc/self/fd; grep SigIgn /proc/self/status; "
    script += "cat /proc/$$/task/*/children >/tmp/c; wc -w </tmp/c"
    plain, behind = [await run(["sh", "-c", script], each, cwd=Path("/")) for each in (Policy(), policy())]
    assert behind.stdout == plain.stdout

    with pytest.raises(KeyError):
        async with spawn(["sleep", "600"], replace(policy(), readable=()), cwd=Path("/")):
            raise KeyError


@pytest.mark.parametrize(
    ("pattern", "host", "allowed"),
    [
        ("example.com", "EXAMPLE.com.:8443", True),
        ("example.com", "a.example.com", False),
        ("*.example.com", "a.b.example.com", True),
        ("*.example.com", "badexample.com", False),
        ("*.example.com", "*", False),
        ("example.com:443", "example.com", False),
        ("127.0.0.1:80", "[::1]:80", True),
        ("*:443", "example.com:80", False),
    ],
)
def test_what_a_pattern_covers(pattern, host, allowed):
    assert Network(hosts=[pattern]).allows(host) is allowed


@pytest.mark.parametrize("host", ["", "https://example.com", "a/b", "a*.com", "a:99999"])
def test_a_host_that_is_none_is_refused(host):
    with pytest.raises(ValueError):
        Network(hosts=[host])


@given(st.lists(st.sampled_from([KEY.secret, "sk-", "s", "\n"])), st.integers(1, 30))
def test_a_secret_is_masked_wherever_a_stream_is_cut(parts, size):
    text, mask = "".join(parts).encode(), Mask([KEY])
    passed = b"".join(mask.feed(text[start : start + size]) for start in range(0, len(text), size))
    assert passed + mask.held == text.replace(KEY.secret.encode(), b"*" * len(KEY.secret))


@sandboxed
@pytest.mark.slow
def test_a_server_that_is_just_starting_is_waited_for_and_a_port_that_nobody_has_is_no_denial():
    code = """
import http.server, threading, urllib.request
def serve():
    http.server.HTTPServer(("", 31999), http.server.SimpleHTTPRequestHandler).serve_forever()
timer = threading.Timer(0.2, serve)
timer.daemon = True
timer.start()
for host in ("localhost:31999", "app.localhost:31999", "127.0.0.2:31999", "localhost:31998"):
    print(urllib.request.urlopen(f"http://{host}/").status, flush=True)
"""
    done = python(code)
    assert (done.stdout.split(), done.exit_code, done.traffic.denied) == ([b"200"] * 3, 1, [])


@sandboxed
def test_streams_that_were_abandoned_leave_room_for_the_next_request(api):
    api.go_on = threading.Event()
    code = f"""
from urllib.request import urlopen
for _ in range(110):
    urlopen("{api.url}/stream", timeout=20).close()
print(urlopen("{api.url}", timeout=20).status)
"""
    assert python(code, endpoints=[Endpoint(api.url)]).stdout == b"200\n"
