import pytest
from conftest import MARKUP, TINY, kosumi, press
from playwright.sync_api import expect


def test_runs_share_a_chart_and_new_generations_appear(page, server, runs):
    kosumi("run", "--dir", runs / "live", "--generations", 1, *TINY)
    page.goto(server.url + "#watch")
    page.get_by_role("checkbox", name="live").check()
    page.get_by_role("checkbox", name=MARKUP).check()
    expect(page.locator("h2.name")).to_have_count(2)
    expect(page.get_by_role("img", name="Games a second").locator("polyline")).to_have_count(2)
    expect(page.get_by_role("heading", name=f"The gate of {MARKUP}")).to_be_visible()
    kosumi("run", "--dir", runs / "live", "--generations", 4)
    expect(page.locator("header", has_text="live").locator(".figures")).to_contain_text("5generations")

    page.locator(".newest button").first.click()
    expect(page.get_by_text("The start", exact=True)).to_be_visible()
    expect(page.locator(".players")).to_contain_text("Kosumi")
    page.go_back()
    page.get_by_role("button", name="Play it").first.click()
    expect(page.get_by_role("combobox", name="Opponent")).to_have_value("live")


def test_a_sweep_shows_all_its_runs_and_its_results(page, server, runs):
    flags = ["--generations", 1, "--seeds", 1, "--games", 2, "--vary", "train.rate=0.001"]
    kosumi("sweep", "--dir", runs / "a sweep", *flags, *TINY)
    page.goto(server.url + "#watch")
    page.get_by_role("checkbox", name="a sweep a sweep").check()
    expect(page.locator("h2.name", has_text="a sweep/runs/")).to_have_count(2)
    expect(page.locator("section", has_text="The sweep a sweep").locator("table")).to_contain_text("train.rate=0.001")


@pytest.mark.parametrize("screen, ready", [("play", ".player"), ("analyse", ".candidate"), ("watch", "polyline")])
def test_every_screen_fits_a_phone_in_either_theme(page, server, screen, ready):
    def paper():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(f"{server.url}#{screen}")
    expect(page.locator(ready).first).to_be_attached()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    light = paper()
    press(page, "Light or dark")
    page.reload()
    assert paper() != light
