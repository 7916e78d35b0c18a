"""Drives the page of `kosumi serve`. $KOSUMI names the program, and $CHROMIUM the browser."""

import os
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

KOSUMI = os.environ["KOSUMI"]
CASES = Path(__file__).parents[1] / "cases"
TINY = ["--size", "5", "--set", "net.size=1x16", "--set", "run.rows_per_generation=300", "--set", "gate.max_pairs=2"]
MARKUP = "<img src=x onerror=alert(1)>"

expect.set_options(timeout=60_000)


def kosumi(*words):
    subprocess.run([KOSUMI, *map(str, words)], check=True, capture_output=True)


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.port = 0

    def start(self, **environment):
        command = [KOSUMI, "serve", self.folder, "--no-open", "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment)
        self.url = self.process.stdout.readline().strip()
        self.port = int(self.url.split(":")[2].split("/")[0])

    def stop(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    kosumi("run", "--dir", folder / "first", "--generations", 3, *TINY)
    kosumi("run", "--dir", folder / MARKUP, "--generations", 2, *TINY)
    return folder


@pytest.fixture
def server(runs):
    server = Server(runs)
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ["CHROMIUM"])


@pytest.fixture
def page(browser):
    """A fresh browser's page. No script of its may fail, and none of a user's text may become an element."""
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    context.set_default_timeout(60_000)
    errors = []
    context.on("weberror", lambda error: errors.append(error.error))
    page = context.new_page()
    yield page
    assert page.is_closed() or page.locator("img").count() == 0
    context.close()
    assert errors == []


def place_of(page, name, index=0):
    """Where the point with this name is on the screen."""
    goban = page.locator(".goban").nth(index)
    goban.scroll_into_view_if_needed()
    return goban.evaluate(
        """({firstElementChild: board}, [x, row]) => {
            const height = Math.round(board.viewBox.baseVal.height - 1.3);
            const place = new DOMPoint(x, height - row).matrixTransform(board.getScreenCTM());
            return [place.x, place.y];
        }""",
        ["ABCDEFGHJKLMNOPQRST".index(name[0]), int(name[1:])],
    )


def click(page, name):
    page.mouse.click(*place_of(page, name))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def stones(page):
    return page.locator(".goban .stone")


def downloaded(page):
    with page.expect_download() as download:
        press(page, "Save SGF")
    return download.value.path().read_text()
