import json
import re

from conftest import CASES, click, downloaded, press, stones
from playwright.sync_api import expect

STORED = json.loads((CASES.parent / "fixtures/browser-v1.json").read_text())


def wait_for_my_move(page, moves):
    expect(page.get_by_text(f"Move {moves},")).to_be_visible()
    expect(page.get_by_role("heading", name="Your move")).to_be_visible()


def open_stored_game(page, server, setup, moves):
    """Opens the page on a 9x9 game that has come so far."""
    game = json.loads(STORED["kosumi.v1.play"])
    root = game["line"][0]
    root["properties"] += [[name, values] for name, values in setup.items()]
    nodes = [{"properties": [[color, [place]]], "played": {"color": color}} for color, place in moves]
    page.goto(server.url + "#watch")
    page.evaluate("game => localStorage.setItem('kosumi.v1.play', game)", json.dumps(game | {"line": [root, *nodes]}))
    page.get_by_role("link", name="Play").click()


def test_a_game_is_played_taken_back_and_saved(page, server):
    page.goto(server.url)
    wait_for_my_move(page, 0)
    click(page, "E5")
    wait_for_my_move(page, 2)
    expect(page.locator(".said")).to_contain_text("You play E5. Kosumi plays")
    click(page, "E5")
    expect(page.locator(".said")).to_have_text("There is a stone on that point.")
    press(page, "Hint")
    expect(page.locator(".hint")).to_have_count(1)
    assert re.search(r"SZ\[9\].*PB\[You\].*;B\[ee\];W\[..\]\)", downloaded(page), re.DOTALL)
    press(page, "Undo")
    expect(stones(page)).to_have_count(0)

    press(page, "Resign")
    expect(page.get_by_role("heading", name="Kosumi wins (W+R).")).to_be_visible()
    assert "RE[W+R]" in downloaded(page)
    press(page, "Play that game")
    expect(page.get_by_role("spinbutton", name="Handicap")).to_have_value("3")
    press(page, "Start")
    wait_for_my_move(page, 1)
    expect(stones(page)).to_have_count(4)


def test_a_stone_appears_before_the_server_answers(page, server):
    page.goto(server.url)
    wait_for_my_move(page, 0)
    page.route("**/api/position", lambda route: None)
    click(page, "C3")
    assert stones(page).count() == 1


def test_the_keyboard_plays(page, server):
    page.goto(server.url)
    wait_for_my_move(page, 0)
    page.get_by_role("application").focus()
    for key in ["ArrowLeft", "ArrowUp", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".said")).to_contain_text("You play D6.")


def test_a_generation_of_a_run_plays_on_any_board(page, server):
    page.goto(server.url)
    press(page, "New game")
    page.get_by_role("combobox", name="Opponent").select_option("first")
    page.get_by_role("slider", name="Generation").fill("1")
    page.get_by_role("combobox", name="Your stones").select_option("White")
    page.get_by_role("combobox", name="Board").fill("30")
    press(page, "Start")
    expect(page.get_by_role("dialog")).to_contain_text("from 2 to 19")
    page.get_by_role("combobox", name="Board").fill("5x7")
    press(page, "Start")
    wait_for_my_move(page, 1)
    expect(page.locator(".players")).to_contain_text("first@1")
    expect(page.get_by_role("status")).to_contain_text("not trained on 5x7")


def test_a_beginner_sees_ataris_and_kos_and_hears_why_not(page, server):
    setup = {"AB": ["ba", "ab", "bc"], "AW": ["ca", "db", "cc", "hi", "ih"]}
    open_stored_game(page, server, setup, [("B", "cb"), ("W", "bb")])
    expect(page.locator(".ko")).to_have_count(1)
    # White's stone in the ko has one liberty, and so has Black's above it.
    expect(page.locator(".atari")).to_have_count(2)
    click(page, "C8")
    expect(page.locator(".said")).to_contain_text("retake the ko")
    click(page, "J1")
    expect(page.locator(".said")).to_contain_text("suicide")
    page.get_by_label("Mark ataris and kos").uncheck()
    expect(page.locator(".ko, .atari")).to_have_count(0)


def test_a_count_can_be_disputed(page, server):
    open_stored_game(
        page, server, {"AB": ["ca:ci", "ea:ei", "ge"], "AW": ["fa:fi", "ha:hi", "de"]}, [("B", ""), ("W", "")]
    )
    expect(page.locator(".said")).to_contain_text("You win (B+1.5).")
    click(page, "D5")
    expect(page.locator(".said")).to_contain_text("Kosumi wins (W+8.5).")
    page.reload()
    expect(page.locator(".said")).to_contain_text("Kosumi wins (W+8.5).")
    click(page, "D5")
    expect(page.locator(".said")).to_contain_text("You win (B+1.5).")
    press(page, "Accept the count")
    expect(page.get_by_role("heading", name="You win (B+1.5).")).to_be_visible()
    assert "RE[B+1.5]" in downloaded(page)


def test_a_game_outlives_a_reload_and_the_server(page, server):
    page.goto(server.url)
    wait_for_my_move(page, 0)
    click(page, "E5")
    wait_for_my_move(page, 2)
    page.reload()
    wait_for_my_move(page, 2)
    server.stop()
    expect(page.locator(".offline")).to_contain_text("The server is gone")
    press(page, "Pass")
    server.start()
    wait_for_my_move(page, 4)
    expect(page.locator(".offline")).to_be_hidden()


def test_a_move_is_not_lost_if_the_server_is_back_just_after_it_failed(page, server):
    page.goto(server.url)
    wait_for_my_move(page, 0)
    page.route("**/api/position", lambda route: route.abort(), times=1)
    click(page, "E5")
    wait_for_my_move(page, 2)


def test_what_a_browser_has_stored_still_opens(page, server):
    page.goto(server.url + "#watch")
    page.evaluate("stored => Object.assign(localStorage, stored)", STORED)
    page.get_by_role("link", name="Play").click()
    wait_for_my_move(page, 2)
    page.get_by_role("link", name="Analyse").click()
    expect(page.get_by_text("Move 1: E5")).to_be_visible()


def test_a_second_tab_takes_the_game_over(page, server):
    page.goto(server.url)
    wait_for_my_move(page, 0)
    second = page.context.new_page()
    second.goto(server.url)
    wait_for_my_move(second, 0)
    click(second, "E5")
    wait_for_my_move(second, 2)
    press(page, "Go on here")
    wait_for_my_move(page, 2)


def test_a_token_in_the_address_is_enough(page, server):
    server.stop()
    server.start(KOSUMI_TOKEN="a-token-of-my-very-own")
    assert page.goto(server.url.split("?")[0]).status == 401
    page.goto(server.url)
    wait_for_my_move(page, 0)
