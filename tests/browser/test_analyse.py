import re

from conftest import CASES, MARKUP, click, downloaded, kosumi, place_of, press, stones
from playwright.sync_api import expect

# Whoever plays E5 captures three stones and saves three, and Black misses it at move 3.
BLUNDER = f"""(;SZ[9]KM[7.5]RU[Chinese]PB[{MARKUP}]AB[be:de][fd:hd][ff:hf]AW[fe:he][bd:dd][bf:df]
    ;B[ie];W[ae](;B[ia]C[{MARKUP}];W[ee];B[cc])(;B[ii]C[Another idea]))"""
DELIVER = """([type, text]) => {
    const data = new DataTransfer();
    if (type === "paste") data.setData("text/plain", text);
    else data.items.add(new File([text], "game.sgf"));
    dispatchEvent(type === "paste" ? new ClipboardEvent(type, {clipboardData: data}) : new DragEvent(type, {dataTransfer: data}));
}"""


def open_blunder(page, server, how="paste"):
    page.goto(server.url)
    page.evaluate(DELIVER, [how, BLUNDER])
    expect(page.locator(".players")).to_contain_text(MARKUP)


def expect_place(page, words):
    expect(page.get_by_text(words, exact=True)).to_be_visible()


def test_candidates_their_lines_the_ownership_and_the_policy(page, server):
    open_blunder(page, server)
    for _ in range(2):
        page.keyboard.press("ArrowRight")
    expect_place(page, "Move 2: A5")
    expect(page.locator(".candidates button").first).to_have_text("E5")
    page.mouse.move(*place_of(page, "E5"))
    expect(page.locator(".goban .number").first).to_have_text("1")
    page.get_by_label("Ownership").check()
    expect(page.locator(".goban .owner").first).to_be_visible()
    page.get_by_label("Policy").check()
    expect(page.locator(".goban .share").first).to_contain_text("%")
    expect(page.locator(".candidate")).to_have_count(0)


def test_the_graph_jumps_to_a_mistake(page, server):
    open_blunder(page, server, "drop")
    expect(page.locator(".progress")).to_have_text("At 100 visits")
    page.locator(".mark", has_text="Move 3, J9").click()
    expect_place(page, "Move 3: J9")
    expect(page.locator(".comment")).to_have_text(MARKUP)
    # KataGo's g170e-b10c128 puts the loss at just under ten points.
    expect(page.locator("p", has_text=re.compile(r"J9, loses (8|9|10|11)\.\d points against E5"))).to_be_visible()
    page.keyboard.press("End")
    page.get_by_role("button", name=re.compile("^Move 3, J9")).click()
    expect_place(page, "Move 3: J9")


def test_variations_are_followed_added_kept_and_saved(page, server):
    open_blunder(page, server)
    for key in ["ArrowRight"] * 3 + ["ArrowDown"]:
        page.keyboard.press(key)
    expect_place(page, "Move 3: J1")
    click(page, "A1")
    expect_place(page, "Move 4: A1")
    page.reload()
    expect_place(page, "Move 4: A1")

    page.once("dialog", lambda dialog: dialog.dismiss())
    with page.expect_event("dialog"):
        page.evaluate(DELIVER, ["paste", "(;SZ[5])"])
    sgf = downloaded(page).replace("\n", "")
    assert f"(;B[ia]C[{MARKUP}];W[ee];B[cc])(;B[ii]C[Another idea];W[ai])" in sgf
    press(page, "Back to the game")
    expect_place(page, "Move 2: A5")


def test_changes_to_any_game_of_a_file_outlive_a_reload_and_another_tab(page, server):
    page.goto(server.url)
    page.evaluate(DELIVER, ["paste", "(;SZ[9]PB[first];B[ee])(;SZ[9]PB[second];B[dd])"])
    expect(page.locator(".players")).to_contain_text("first")
    click(page, "A1")
    expect_place(page, "Move 1: A1")
    page.get_by_role("combobox", name="Game").select_option(index=1)
    expect(page.locator(".players")).to_contain_text("second")
    downloaded(page)

    other = page.context.new_page()
    other.goto(server.url + "#analyse")
    other.once("dialog", lambda dialog: dialog.accept())
    with other.expect_event("dialog"):
        other.evaluate(DELIVER, ["paste", "(;SZ[5]PB[third])"])
    expect(other.locator(".players")).to_contain_text("third")
    page.reload()
    page.get_by_role("combobox", name="Game").select_option(index=0)
    expect_place(page, "Move 1: A1")


def test_stones_are_set_up_and_moves_are_deleted(page, server):
    open_blunder(page, server)
    page.get_by_role("combobox", name="A click will").select_option("Add white")
    click(page, "A1")
    expect(page.locator(".goban .stone.O")).to_have_count(10)
    assert "(;AW[ai]PL[B])" in downloaded(page).replace("\n", "")
    press(page, "Delete from here")
    expect(page.locator(".goban .stone.O")).to_have_count(9)
    sgf = downloaded(page)
    assert "AW[ai]" not in sgf and "Another idea" in sgf


def test_an_impossible_variation_stops_at_its_last_position(page, server):
    page.goto(server.url)
    page.evaluate(DELIVER, ["paste", "(;SZ[9]PB[mine];B[ee](;W[cc];B[gg])(;W[dd];B[ee];W[aa]))"])
    expect(page.locator(".players")).to_contain_text("mine")
    for key in ["ArrowRight", "ArrowRight", "ArrowDown", "End"]:
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_contain_text("E5")
    expect_place(page, "Move 2: D6")


def test_handicap_stones_that_a_record_leaves_out_are_there_from_the_start(page, server):
    page.goto(server.url + "#analyse")
    page.locator("input[type=file]").set_input_files(CASES / "sgf/fox-handicap-without-stones.sgf")
    expect(stones(page)).to_have_count(4)
    expect(page.locator(".to-move .dot.W")).to_be_visible()


def test_the_rules_and_the_komi_of_a_record_can_be_changed(page, server):
    open_blunder(page, server)
    press(page, "Chinese rules, komi 7.5")
    page.get_by_role("dialog").get_by_role("combobox", name="Rules").select_option("AGA")
    page.get_by_role("spinbutton", name="Komi").fill("0.5")
    press(page, "Change")
    expect(page.get_by_role("button", name="AGA rules, komi 0.5")).to_be_visible()
    assert "KM[0.5]" in downloaded(page)


def test_a_file_of_any_format_opens_and_a_damaged_one_is_named(page, server):
    page.goto(server.url + "#analyse")
    expect_place(page, "The start")
    page.locator("input[type=file]").set_input_files(CASES / "sgf/error-occupied-point.sgf")
    expect(page.get_by_role("status")).to_contain_text(re.compile("error-occupied-point.sgf.*line"))
    page.locator("input[type=file]").set_input_files(CASES / "formats/three-games.zip")
    expect(page.get_by_role("combobox", name="Game").locator("option")).to_have_count(3)
    page.locator("input[type=file]").set_input_files(CASES / "formats/tygem-even.gib")
    expect(page.get_by_role("combobox", name="Game")).to_be_hidden()
    press(page, "Forward")
    expect(stones(page)).to_have_count(1)


def test_two_nets_stand_side_by_side_and_a_slider_changes_the_generation(page, server):
    open_blunder(page, server)
    page.get_by_label("Two nets").check()
    page.get_by_role("combobox", name="Second net").select_option("first")

    def asks_for_the_first_net(request):
        return request.url.endswith("analyse") and request.post_data_json["net"] == {"name": "first", "generation": 0}

    with page.expect_request(asks_for_the_first_net):
        page.get_by_role("slider", name="Generation").fill("0")
    for board in page.locator(".goban").all():
        expect(board.locator(".candidate").first).to_be_visible()
    assert place_of(page, "A1", 0)[1] == place_of(page, "A1", 1)[1]


def test_the_page_of_a_review_needs_no_server(page, tmp_path):
    (tmp_path / "game.sgf").write_text(BLUNDER)
    kosumi("review", tmp_path / "game.sgf", "--visits", 50, "--out", tmp_path / "review.html")
    page.goto((tmp_path / "review.html").as_uri())
    expect(page.get_by_role("heading", level=2)).to_contain_text(MARKUP)
    page.locator(".mark", has_text="Move 3, J9").click()
    expect(page.locator(".said")).to_contain_text("against E5")
    page.get_by_role("checkbox").check()
    expect(page.locator(".number").first).to_have_text("1")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".said")).to_contain_text("Move 2, A5")
