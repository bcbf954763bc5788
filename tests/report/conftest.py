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


@pytest.fixture(scope="module")
def tab(browser):
    """One for all tests, since a new one starts a process. Gives it with the trouble that it has met."""
    page, trouble = browser.new_page(), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(str(error)))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda asked: trouble.append(asked.url.partition("#")[0]))
    return page, trouble


@pytest.fixture
def visit(tab, tmp_path):
    """Opens HTML as a file. The test fails on any console message, error, dialog or further request."""
    (page, trouble), file = tab, tmp_path / "report.html"
    trouble.clear()

    def opened(html, width=1280, color_scheme="light"):
        file.write_text(html, encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 740})
        page.emulate_media(media="screen", color_scheme=color_scheme)
        page.goto(file.as_uri())
        return page

    yield opened
    assert set(trouble) == {file.as_uri()}
