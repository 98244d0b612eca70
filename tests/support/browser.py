"""Headless Chromium and Firefox, for the HTML report. Both are the system's own."""

import json
import re
import shutil
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

from .needs import lacks
from .watching import wait_for

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")

# Playwright turns off updates and telemetry, and these turn off the rest of Firefox's own requests.
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "dom.push.connection.enabled": False,
    # Playwright loosens this, and a reader's Firefox does not.
    "security.fileuri.strict_origin_policy": True,
}

# It only ever waits this long before a failure, and a busy machine must not cause one.
expect.set_options(timeout=30_000)


_download_folders = {}


@contextmanager
def _launched(engine, **options):
    """Playwright holds an asyncio loop in this thread until the block ends, so keep the block short."""
    with (
        TemporaryDirectory() as folder,
        sync_playwright() as playwright,
        playwright[engine].launch(downloads_path=folder, **options) as browser,
    ):
        _download_folders[browser] = Path(folder)
        yield browser


def chromium():
    if not CHROMIUM:
        lacks("Chromium on PATH: `sudo apt-get install chromium`")
    no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    return _launched("chromium", executable_path=CHROMIUM, args=[no_names])


def firefox(preferences=None):
    """The channel `moz-firefox` drives a stock Firefox, over WebDriver BiDi."""
    if not FIREFOX:
        lacks("Firefox on PATH: `sudo apt-get install firefox-esr`")
    preferences = _FIREFOX_PREFERENCES | (preferences or {})
    return _launched(
        "firefox", executable_path=FIREFOX, channel="moz-firefox", firefox_user_prefs=preferences
    )


BROWSERS = {"chromium": chromium, "firefox": firefox}


@contextmanager
def tab(browser, *, may_log=None, **options):
    """A page that must ask for nothing but the file that it was sent to, and log only what matches `may_log`."""
    faults = []

    def note_request(request):
        if not (request.is_navigation_request() or request.url.startswith(("data:", "blob:"))):
            faults.append(f"requested {request.url}")

    def note_message(text):
        if not (may_log and re.search(may_log, text)):
            faults.append(text)

    with browser.new_context(**{"offline": True} | options) as context:
        context.on("request", note_request)
        context.on("weberror", lambda fault: note_message(f"{fault.error.message}\n{fault.error.stack}"))
        context.on("console", lambda message: note_message(message.text))
        yield context.new_page()
    assert not faults, faults


def downloaded(page, action):
    """The JSON file that `action` downloads. Playwright has no event for that in Firefox, so this watches the folder."""
    folder = _download_folders[page.context.browser]
    before, found = set(folder.iterdir()), []

    def has_arrived():
        for path in set(folder.iterdir()) - before:
            # A browser writes under another name first, and then moves the file.
            with suppress(OSError, ValueError):
                if path.suffix in ("", ".json"):
                    found.append(json.loads(path.read_bytes()))
        return found

    action()
    wait_for(has_arrived)
    return found[0]


@contextmanager
def served(path, policy):
    """The address of the page at `path`, as a host of CI artifacts serves it: under a content security policy."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Security-Policy", policy)
            self.end_headers()
            self.wfile.write(path.read_bytes())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()
