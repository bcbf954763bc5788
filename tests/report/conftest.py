"""Headless Chromium, from the PATH."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

_FLAGS = ("disable-gpu", "disable-quic", "disable-background-networking", "disable-component-update")


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=[f"--{flag}" for flag in _FLAGS])
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML as a file. The test fails on any console message, error, dialog or further request."""
    pages, trouble = [], []

    def opened(html, address="", **options):
        file = tmp_path / f"page-{len(pages)}.html"
        file.write_text(html, encoding="utf-8")
        page = browser.new_page(**options)
        pages.append(page)
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda asked: asked.url.startswith(file.as_uri()) or trouble.append(asked.url))
        page.goto(file.as_uri() + address)
        return page

    yield opened
    for page in pages:
        page.close()
    assert trouble == []
