import pandas as pd
import pytest

from causal_core.data.spreadsheet import csv_bytes
from causal_core.data.truth import read_truth, resolve_truth
from causal_core.errors import InputError
from tests.data.graphs import full_graph

NAMES = ("Rain", "NA", "01")


@pytest.fixture
def read(tmp_path):
    def read(content, names=NAMES, **options):
        path = tmp_path / "truth.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_truth(str(path), names, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "cause,effect\nRain,NA\nNA,01\n",
        "\ufeffCause;EFFECT\r\nrain;na\r\n;\r\nNA;01",
        "cause\teffect\rRain\tNA\rNA\t01\r",
        "cause,  effect\nRain,  NA\nNA,  01\n",
        'cause, effect\n"Rain", "NA"\n"NA", "01"\n',
        "Known links, 2024\n\nlag,effect,cause\n1,NA,Rain\n2,NA,Rain\n1,01,01\n1,01,NA\n",
        "source|target\nRain|NA\nNA|01\n",
        "Rain,NA\nNA,01\n",
        "Rain NA\nNA 01\n",
    ],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == [("Rain", "NA"), ("NA", "01")]


def test_a_header_alone_means_no_links(read):
    assert read("cause,effect\n") == []


def test_the_edges_of_a_run_serve_as_a_truth(read):
    graph = full_graph(["NA", "=x", "'a", 'a,"b"', "two\nlines"])
    expected = list(zip(graph.edges["cause"], graph.edges["effect"], strict=True))
    assert read(csv_bytes(graph.edges), graph.names) == expected


def test_case_decides_between_names_that_differ_only_by_it(read):
    assert read("cause,effect\nAB,ab", ["ab", "AB"]) == [("AB", "ab")]
    with pytest.raises(InputError, match="names Ab"):
        read("cause,effect\nAb,ab", ["ab", "AB"])


def test_unknown_series_are_refused_unless_columns_were_chosen(read):
    text = "cause,effect\nRain,NA\nSnow,NA\n"
    with pytest.raises(InputError, match="names Snow, but the series are Rain, NA and 01"):
        read(text)
    assert read(text, partial=True) == [("Rain", "NA")]
    with pytest.raises(InputError, match="names a and b"):
        read("cause,effect\na,b\n", partial=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs a header"),
        ("0,1,0\n0,0,1\n0,0,0\n", "needs a header"),
        ("cause,effect\nRain\n", "without a cause or an effect: Rain"),
        (b"PK\x03\x04\xff\xfe", "save it as CSV"),
    ],
)
def test_a_bad_file_gets_a_reason(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no file .*absent\.csv"):
        read_truth(str(tmp_path / "absent.csv"), NAMES)


@pytest.mark.parametrize("truth", [("NA", "01"), [("Rain", "NA", 1)], pd.DataFrame({"a": [1]})])
def test_other_shapes_of_truth_are_refused(truth):
    with pytest.raises(InputError, match="cause"):
        resolve_truth(truth, NAMES)
