"""Headless Chromium, for the HTML report."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from .needs import lacks

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium():
    """Playwright holds an asyncio loop in this thread until the block ends, so keep the block short."""
    if not CHROMIUM:
        lacks("Chromium on PATH: `sudo apt-get install chromium`")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as browser:
        yield browser


@contextmanager
def tab(browser, **options):
    """An offline page, which must log no error and ask for nothing but the file that it was sent to."""
    faults = []

    def note_request(request):
        if not (request.is_navigation_request() and request.url.startswith("file:")):
            faults.append(f"requested {request.url}")

    with browser.new_context(offline=True, **options) as context:
        page = context.new_page()
        page.on("request", note_request)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: faults.append(message.text))
        yield page
    assert not faults, faults
