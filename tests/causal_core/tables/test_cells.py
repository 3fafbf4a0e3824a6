from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from causal_core import InputError, direction
from tests.causal_core.tables.samples import ODD_COLUMNS, prepared, series

FORMS = {
    "arrow": lambda table: table,
    "objects": lambda table: table.to_pandas(),
    "arrow types": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", ODD_COLUMNS)
def test_a_column_of_any_type_is_read_or_left_out(kind, form):
    array, fate = ODD_COLUMNS[kind]
    table = FORMS[form](pa.table(series(60)).append_column("z", array))
    layout, _ = prepared(table)
    used = {column.name: "labels" if column.levels else "numbers" for column in layout.columns}
    assert used.get("z", "left out") == fate
    if fate == "left out":
        with pytest.raises(InputError, match="Column 'z' holds"):
            prepared(table, columns=("a", "z"))
        with pytest.raises(InputError, match="Column 'b'"):
            direction(table["a"], table["z"])
    else:
        assert (direction(table["a"], table["z"]).kinds[1] == "numeric") == (fate == "numbers")


@pytest.mark.parametrize("form", FORMS)
def test_decimals_are_exactly_the_numbers_that_they_spell(form):
    spelled = [f"{n / 100:.2f}" for n in range(-9999, 9999, 37)]
    table = FORMS[form](pa.table({"z": pa.array(map(Decimal, spelled), pa.decimal128(38, 18))}))
    np.testing.assert_array_equal(prepared(table)[1].values[0], list(map(float, spelled)))


def test_binary_identifiers_tell_runs_apart():
    runs = [n.to_bytes(4) for n in b"\t\nAa"]
    assert prepared(series(40).assign(who=runs * 10), series="who")[0].n_runs == 4
