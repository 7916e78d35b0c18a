#!/usr/bin/env python3
"""Times the page of `kosumi serve` in Chromium, and what watching a run costs.

Run it on a quiet Linux machine with the peers' Python, after `cargo build --release`. It takes two minutes.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
from playwright.sync_api import Page, sync_playwright
from programs import KOSUMI, PEERS

REPEATS = 5
# Sends an event, and gives the milliseconds until the first frame that has a new element of some kind.
TIME_UNTIL = """async ([selector, type, details]) => {
    const target = type === "click" ? document.querySelector(".goban") : window;
    const data = new DataTransfer();
    data.setData("text/plain", details.text ?? "");
    const events = {click: MouseEvent, keydown: KeyboardEvent, paste: ClipboardEvent};
    const old = new Set(document.querySelectorAll(selector));
    const began = performance.now();
    target.dispatchEvent(new events[type](type, {...details, clipboardData: data}));
    const isThere = () => [...document.querySelectorAll(selector)].some((element) => !old.has(element));
    do await new Promise(requestAnimationFrame); while (!isThere());
    return performance.now() - began;
}"""


def show(name: str, milliseconds: list[float]) -> None:
    print(f"{name}: {statistics.median(milliseconds):.0f} ms ({min(milliseconds):.0f} to {max(milliseconds):.0f})")


def time_stones(page: Page) -> None:
    times = []
    for _ in range(REPEATS):
        page.get_by_text("Move 0,").wait_for()
        box = page.locator(".goban").bounding_box()
        assert box
        middle = {"clientX": box["x"] + box["width"] / 2, "clientY": box["y"] + box["height"] / 2}
        times.append(page.evaluate(TIME_UNTIL, [".stone", "click", middle]))
        page.get_by_text("Move 2,").wait_for()
        page.get_by_role("button", name="Undo").click()
    show("a stone after a click", times)


def time_analysis(page: Page, sgf: str) -> None:
    """Each new position is timed while the graph is being refined, as it is for a user."""
    graphs, candidates = [], []
    for _ in range(REPEATS):
        page.evaluate(TIME_UNTIL, [".candidate", "paste", {"text": "(;SZ[9])"}])
        page.locator(".pickable").wait_for(state="hidden")
        graphs.append(page.evaluate(TIME_UNTIL, [".pickable", "paste", {"text": sgf}]))
        for _ in range(3):
            candidates.append(page.evaluate(TIME_UNTIL, [".candidate", "keydown", {"key": "PageDown"}]))
    show("the first graph", graphs)
    show("the first candidates", candidates)


def time_watching(page: Page, folder: Path, seconds: float) -> None:
    """The processor time that the server and the browser take, as a share of what the run gets."""

    def spent(processes: list[psutil.Process]) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes if process.is_running())

    watchers = psutil.Process().children(recursive=True)
    with subprocess.Popen([KOSUMI, "run", "--dir", folder / "live"], stderr=subprocess.DEVNULL) as run:
        page.get_by_role("link", name="Watch").click()
        page.locator("polyline").first.wait_for(state="attached")
        runner = [psutil.Process(run.pid)]
        before = spent(watchers), spent(runner)
        time.sleep(seconds)
        print(f"watching: {(spent(watchers) - before[0]) / (spent(runner) - before[1]):.1%} of the run's time")
        run.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", type=Path, help="the record of a long game on 19x19, in UTF-8")
    parser.add_argument("--seconds", type=float, default=60, help="how long a run is watched")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        command = [str(KOSUMI), "serve", folder, "--no-open", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                assert server.stdout
                page = playwright.chromium.launch(executable_path=PEERS / "bin/chromium").new_page()
                page.goto(server.stdout.readline())
                time_stones(page)
                time_analysis(page, arguments.game.read_text())
                time_watching(page, Path(folder), arguments.seconds)
            finally:
                server.kill()


if __name__ == "__main__":
    main()
