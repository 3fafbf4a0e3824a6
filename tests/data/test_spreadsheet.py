import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.data.spreadsheet import as_text, csv_bytes


def cells(frame):
    return list(csv.reader(io.StringIO(csv_bytes(frame).decode(), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "\r1", "'=1"])
def test_a_formula_is_disarmed_in_cells_and_headers(text):
    assert cells(pd.DataFrame({text: [text]})) == [[f"'{text}"]] * 2


def test_signs_numbers_and_plain_text_are_left_alone():
    frame = pd.DataFrame({"t": ["+", "-", "'a", None], "x": [-0.5, np.nan, 1 / 3, 1e-300], "n": -1})
    assert csv_bytes(frame) == b"t,x,n\n+,-0.5,-1\n-,,-1\n'a,0.3333333333333333,-1\n,1e-300,-1\n"


def test_an_empty_table_keeps_its_header():
    assert csv_bytes(pd.DataFrame(columns=["a", "b"])) == b"a,b\n"


@settings(deadline=None, derandomize=True)
@given(st.lists(st.text("a'=+-,;\" \t\r\né", max_size=4), unique=True))
def test_different_texts_stay_different_and_whole(texts):
    written = [row[0] for row in cells(pd.DataFrame({"text": texts, "n": 1}))[1:]]
    assert written == list(map(as_text, texts))
    assert len(set(written)) == len(texts)
