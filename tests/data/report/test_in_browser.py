from itertools import combinations

import pytest

from tests.data.graphs import HOSTILE_NAMES, full_graph, graph_of, random_graph
from tests.data.report.browser import open_browser

RECTANGLES = "all => all.map(each => each.getBoundingClientRect().toJSON())"


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Opens a graph's report, and checks afterwards that it loaded nothing and threw nothing."""
    page, path = browser.new_page(viewport={"width": 1200, "height": 900}), tmp_path / "report.html"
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
    assert page.locator(".graph .box title").all_text_contents() == list(HOSTILE_NAMES)
    assert HOSTILE_NAMES[1] in page.inner_text("#warnings")


def test_hostile_names_stay_text_in_a_notebook(browser):
    page = browser.new_page()
    page.set_content(full_graph(HOSTILE_NAMES)._repr_html_())
    assert page.locator("img, script, #injected").count() == 0
    assert page.locator("td:first-child").all_text_contents() == list(HOSTILE_NAMES[:3])
    page.close()


@pytest.mark.parametrize(("n_series", "n_links"), [(4, 5), (100, 150)])
def test_every_name_is_legible(show, n_series, n_links):
    page = show(random_graph(n_series, n_links))
    boxes = page.eval_on_selector_all(".graph .box rect", RECTANGLES)
    texts = page.eval_on_selector_all(".graph .box text", RECTANGLES)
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
    page.hover(".graph .box[data-box='0']")
    assert page.locator(".graph .box:not(.faded) text").all_text_contents() == ["a", "b"]
    page.hover("h1")
    assert page.locator(".faded").count() == 0


def test_the_page_fits_a_phone(show):
    page = show(full_graph([f"a_very_long_column_name_{'x' * 60}_{i}" for i in range(5)]))
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
