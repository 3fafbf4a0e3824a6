from dataclasses import replace
from itertools import combinations

import pypdfium2
import pytest
from playwright.sync_api import expect

from tests.data.graphs import HOSTILE_NAMES, full_graph, graph_of, random_graph, same_step_graph
from tests.data.report.browser import open_browser

RECTANGLES = "all => all.map(each => each.getBoundingClientRect().toJSON())"
PHONE = {"width": 390, "height": 800}
# The size on the screen of each visible text, in pixels.
SIZES = """all => all.filter(text => text.getClientRects().length).map(text => {
    const {a, b} = text.getScreenCTM();
    return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
})"""
# Whether, in each element, the first of two words is left of the second.
IN_ORDER = """(all, words) => all.map(element => {
    const [first, second] = words.map(word => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        while (!walker.nextNode().data.includes(word));
        const range = new Range(), at = walker.currentNode.data.indexOf(word);
        range.setStart(walker.currentNode, at);
        range.setEnd(walker.currentNode, at + word.length);
        return range.getBoundingClientRect().left;
    });
    return first < second;
})"""


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Opens a graph's report, and checks afterwards that it loaded nothing and threw nothing."""
    page = browser.new_page(viewport={"width": 1200, "height": 900}, has_touch=True)
    path = tmp_path / "report.html"
    requests, errors = set(), []
    page.on("request", lambda request: requests.add(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    def show(graph, truth=None):
        graph.report(path, truth)
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert requests == {path.as_uri()}
    assert errors == []


def column(page, number):
    return page.locator(f"#tests tbody tr:visible td:nth-child({number})").all_text_contents()


def test_numbers_sort_by_value_both_ways(show):
    page = show(random_graph(5, 8))
    page.click("#tests th:has-text('Delay')")
    minutes = [int(text.split()[0]) for text in column(page, 5)]
    assert minutes == sorted(minutes)
    assert set(minutes) == {5, 10, 15}
    page.click("#tests th:has-text('Delay')")
    assert [int(text.split()[0]) for text in column(page, 5)] == minutes[::-1]


def test_names_sort_as_people_count(show):
    page = show(random_graph(12, 8))
    page.click("#tests th:has-text('Cause')")
    assert list(dict.fromkeys(column(page, 1))) == [f"sensor_{i}" for i in range(12)]


def test_an_untested_pair_sorts_last_both_ways(show):
    page = show(full_graph())
    for _ in range(2):
        page.click("#tests th:has-text('p-value')")
        assert column(page, 3)[-1].startswith("untestable")


def test_the_table_filters_by_name_and_verdict(show):
    page = show(graph_of(["Rain", "river", "sun"], [(0, 1), (2, 1)]))
    page.fill("#search", "rain")
    assert len(column(page, 1)) == 4
    page.select_option("#verdict", "edge")
    assert (column(page, 1), column(page, 2)) == (["Rain"], ["river"])


def test_hostile_names_stay_text(show):
    page = show(full_graph(HOSTILE_NAMES), truth=[HOSTILE_NAMES[3:1:-1]])
    assert page.evaluate("window.attacked") is None
    assert page.locator("img, #injected").count() == 0
    assert page.locator("script").count() == 1
    assert set(column(page, 1)) == set(HOSTILE_NAMES)
    assert page.locator(".graph .box:visible title").all_text_contents() == [
        *HOSTILE_NAMES,
        "hidden 1",
    ]
    assert HOSTILE_NAMES[1] in page.inner_text("#warnings")


def test_hostile_names_stay_text_in_undecided_links_and_drivers(show):
    page = show(same_step_graph(("plain", *HOSTILE_NAMES[::-1])))
    assert page.locator("img, #injected").count() == 0
    assert HOSTILE_NAMES[0] in page.inner_text("#drivers")
    page.select_option("#verdict", "linked")
    assert set(column(page, 1)) == set(HOSTILE_NAMES[1:3])


def test_hostile_names_stay_text_in_a_notebook(browser):
    page = browser.new_page()
    page.set_content(full_graph(HOSTILE_NAMES)._repr_html_())
    assert page.locator("img, script, #injected").count() == 0
    assert set(page.locator("td:first-child").all_text_contents()) == set(HOSTILE_NAMES[:3])
    page.close()


@pytest.mark.parametrize(("n_series", "n_links"), [(4, 5), (100, 150)])
def test_every_name_is_legible(show, n_series, n_links):
    page = show(random_graph(n_series, n_links))
    boxes = page.eval_on_selector_all(".graph .box:visible rect", RECTANGLES)
    texts = page.eval_on_selector_all(".graph .box:visible text", RECTANGLES)
    assert len(boxes) == n_series
    for box, text in zip(boxes, texts, strict=True):
        assert box["left"] <= text["left"] < text["right"] <= box["right"]
        assert text["height"] >= 11
    for a, b in combinations(boxes, 2):
        assert (
            a["right"] < b["left"]
            or b["right"] < a["left"]
            or a["bottom"] < b["top"]
            or b["bottom"] < a["top"]
        )


def test_pointing_at_a_series_picks_out_its_links(show):
    page = show(graph_of(list("abcd"), [(0, 1), (1, 2), (2, 3)]))
    page.hover(".graph .box[data-box='0']:visible")
    assert page.locator(".graph .box:not(.faded):visible text").all_text_contents() == ["a", "b"]
    page.hover("h1")
    assert page.locator(".faded").count() == 0


def test_the_page_fits_a_phone(show):
    page = show(full_graph([f"a_very_long_column_name_{'x' * 60}_{i}" for i in range(5)]))
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize(("n_series", "n_links"), [(2, 1), (6, 5), (12, 20), (60, 70)])
def test_all_text_in_figures_is_legible_on_a_phone(show, n_series, n_links):
    page = show(random_graph(n_series, n_links))
    page.set_viewport_size(PHONE)
    assert page.locator("#graph svg:visible").count() == 1
    assert min(page.eval_on_selector_all("svg text", SIZES)) >= 10.9
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    if n_series <= 6:
        assert page.locator("#graph svg:visible").bounding_box()["width"] <= 390


def test_a_tap_or_the_keyboard_picks_a_series(show):
    page = show(same_step_graph())
    page.set_viewport_size(PHONE)
    page.tap("#graph .box:visible:has-text('pumps')")
    lists = page.locator("#picked .tiles > div")
    expect(lists).to_contain_text(["Causesriver", "EffectsNothing found", "undecidedpower"])
    lit = page.locator("#graph .box:not(.faded):visible text")
    assert lit.all_text_contents() == ["river", "pumps", "power"]
    page.keyboard.press("Tab")
    assert lit.all_text_contents() == ["pumps", "power", "hidden 1"]
    page.keyboard.press("Enter")
    expect(lists.first).to_contain_text("hidden 1 not in the table")
    page.click("#picked a")
    assert len(column(page, 1)) == 8


def test_a_whole_name_finds_one_series_and_the_counts_are_the_rows(show):
    page = show(graph_of([f"G{at}" for at in (6, *range(60, 84))], [(0, 1), (2, 3), (4, 0)]))
    assert page.locator("#verdict option").all_text_contents()[1:] == [
        "arrow (3)",
        "no link found (397)",
    ]
    page.fill("#search", "g6")
    assert all("G6" in pair for pair in zip(column(page, 1), column(page, 2), strict=True))
    for verdict in ("edge", "none", ""):
        page.select_option("#verdict", verdict)
        assert page.inner_text("#verdict option:checked").endswith(f"({len(column(page, 1))})")


def test_filters_are_applied_again_after_back(show):
    page = show(graph_of(["rain", "river", "sun"], [(0, 1), (2, 1)]))
    page.fill("#search", "sun")
    page.select_option("#verdict", "edge")
    page.select_option("#series", label="river")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#tests tbody tr:visible")).to_have_count(1)
    expect(page.locator("#picked")).to_contain_text("rain")


def test_names_written_leftwards_do_not_turn_an_arrow_round(show):
    names = ["גשם", "נהר", "مضخة", "כוח"]
    page = show(full_graph(names))
    assert page.eval_on_selector_all("#weak li", IN_ORDER, [names[0], names[2]]) == [True]
    for place in ("#data li:has-text('You required')", "#links h3 >> nth=0"):
        assert page.eval_on_selector_all(place, IN_ORDER, names[:2]) == [True]


def test_every_column_heading_and_card_reaches_the_pdf(show):
    graph = random_graph(9, 12)
    long = {name: f"{name}_{'of_the_northern_plant_' * 2}" for name in graph.names}
    tables = {key: getattr(graph, key).replace(long) for key in ("tests", "curves", "lag_profiles")}
    page = show(replace(graph, names=tuple(long.values()), **tables))
    headings = "".join(page.locator("#tests th").all_text_contents())
    last_cells = list(map("".join, zip(column(page, 8), column(page, 9), strict=True)))
    with pypdfium2.PdfDocument(page.pdf(format="A4")) as pdf:
        sheets = ["".join(sheet.get_textpage().get_text_bounded().split()) for sheet in pdf]
    table = [text for text in sheets if "nolinkfound" in text]
    assert len(table) > 2
    assert all(headings in text for text in table)
    assert all(cells in "".join(sheets) for cells in last_cells)
    assert "".join(sheets).count("Strengthateachdelay") == 12
    assert page.locator("details[open]").count() == 0
