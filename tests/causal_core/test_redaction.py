import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from causal_core.errors import InputError
from causal_core.redaction import redact, without_secrets

URLS = {
    "https://host/d.csv.gz?X-Amz-Signature=a%2Fb&x=1": "https://host/d.csv.gz",
    "HTTPS://host:8080/d.csv?token": "HTTPS://host:8080/d.csv",
    "https://host/d.csv?next=https://a:b@c/d": "https://host/d.csv",
    "https://me:pw@host/d.csv?mail=a@b.org": "https://host/d.csv",
    "https://host:8080?mail=a@b.org&sig=1": "https://host:8080",
    "https://token@host/d.csv": "https://host/d.csv",
    "ftp://me:p@ss@host:21/in/*.csv": "ftp://host:21/in/*.csv",
    "ftp://me@lab.org:pw@host/in": "ftp://host/in",
    "ftp://me:12@host/in": "ftp://host/in",
    "ftp://me:two words@host/in": "ftp://host/in",
    "ftp://me:/pw@host/in": "ftp://host/in",
    "https://host/my table.csv?sig=1": "https://host/my table.csv",
    "zip://?.csv::https://host/d.zip?sig=1": "zip://?.csv::https://host/d.zip",
    "s3://KEY:se/cr+et@lab/out": "s3://lab/out",
    "abfs://box/d.csv?sv=1&sig=abc": "abfs://box/d.csv",
    "zip://a.csv::https://me:pw@host/d.zip?sig=1": "zip://a.csv::https://host/d.zip",
    "simplecache::ftp://me:pw@host/d.csv": "simplecache::ftp://host/d.csv",
}
PLAIN = [
    "what?.csv",
    "/data/me:you@lab/x?a=1",
    "s3://lab/part-?.csv",
    "s3://lab/run-?/site=Ulm/d.csv",
    "abfss://box@account.dfs.core.windows.net/d.csv",
    "zip://d.csv::me@lab.zip",
    "spark://one:7077,two:7077",
    "https://host:8080/set@v2/d.csv",
    "https://[::1]:8080/set@v2/d.csv",
    "tcp://127.0.0.1:8786",
]


@pytest.mark.parametrize(("url", "shown"), [*URLS.items(), *zip(PLAIN, PLAIN, strict=True)])
def test_a_url_loses_its_secrets_and_nothing_else(url, shown):
    assert without_secrets(url) == shown
    sentence = "No file {0}; see ({0}), url='{0}' or ask me@lab.org? At {0}."
    assert redact(sentence.format(url)) == sentence.format(shown)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("ab1:/?#@%& '\n", max_size=12))
def test_a_password_of_any_marks_is_taken_out(password):
    assert without_secrets(f"ftp://me:x{password}@host/in") == "ftp://host/in"


def test_an_error_holds_no_secret_in_any_form():
    error = InputError("There is no file https://host/d.csv?sig=SECRET.")
    assert str(pickle.loads(pickle.dumps(error))) == "There is no file https://host/d.csv."
    assert "SECRET" not in repr(error)


@pytest.mark.parametrize("piece", ["://", "http://", "ftp://a:", "https://host/a,", "s3://a/?"])
def test_a_megabyte_of_urls_with_no_secret_stays_as_it_is(piece):
    """A search from each URL to the end of the text would take hours."""
    text = piece * (1_000_000 // len(piece))
    assert redact(text) == text
