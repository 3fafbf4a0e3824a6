"""What the CF conventions say of a dataset and xarray leaves undone."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from causal_core.notes import Note, list_names
from causal_core.tables.calendars import holds_dates, real_dates
from causal_core.tables.names import find_name

# What NetCDF writes where nothing was stored. Bytes have no such value.
_DEFAULT_FILLS = {"i2": -32767, "u2": 65535, "i4": -2147483647, "u4": 4294967295}
_FLOAT_FILL = 9.96e36
_FLAG_ATTRIBUTES = ("flag_values", "flag_masks", "flag_meanings")
_STALE_SHARE = 1 / 3


def conform(dataset: Any, picked: Collection[str] = ()) -> tuple[Any, list[Note]]:
    """The dataset with real dates, less what only describes its data.

    No data variable is loaded, and one that is ``picked`` by name stays.
    """
    dataset, notes = _with_dates(dataset), []
    describing = _named_by(dataset, "ancillary_variables")
    asked = {word.partition("[")[0] for word in picked}
    flags = [
        str(name)
        for name, variable in dataset.data_vars.items()
        if (name in describing or _is_flag(variable))
        and not any(find_name(word, [str(name)]) for word in asked)
    ]
    if flags:
        text = f"Left out as flags or notes on other data: {list_names(flags)}."
        notes.append(Note("flags", text))
    bounds = _named_by(dataset, "bounds") | _named_by(dataset, "climatology")
    return dataset.drop_vars([*flags, *bounds], errors="ignore"), notes


def _named_by(dataset: Any, attribute: str) -> set[str]:
    said = (_attribute(variable, attribute) for variable in dataset.variables.values())
    return {name for names in said for name in names.split()}


def _attribute(variable: Any, name: str) -> str:
    return str(variable.attrs.get(name) or variable.encoding.get(name) or "")


def _is_flag(variable: Any) -> bool:
    coded = any(name in variable.attrs for name in _FLAG_ATTRIBUTES)
    return coded or _attribute(variable, "standard_name").endswith("_flag")


def _with_dates(dataset: Any) -> Any:
    """A mean stamped with the end of its period, as some models write it, moves to the middle."""
    for name, variable in list(dataset.variables.items()):
        if variable.ndim != 1 or not holds_dates(variable):
            continue
        dates = real_dates(variable.to_numpy(), variable.attrs)
        bounds = dataset.variables.get(_attribute(variable, "bounds"))
        if bounds is not None and bounds.shape == (len(dates), 2):
            ends = bounds.to_numpy()
            if (ends[:, 1] == variable.to_numpy()).all():
                start = real_dates(ends[:, 0], variable.attrs)
                dates = start + (dates - start) / 2
        kept = {key: _attribute(variable, key) for key in ("bounds", "climatology")}
        assign = dataset.assign_coords if name in dataset.coords else dataset.assign
        dataset = assign({name: (variable.dims, dates, kept)})
    return dataset


def name_stations(dataset: Any, time: str) -> Any:
    """The names that a file keeps beside its stations become their labels."""
    for dim in set(dataset.dims) - {time}:
        beside = {name: v for name, v in dataset.variables.items() if v.dims == (dim,)}
        ids = [name for name, v in beside.items() if _attribute(v, "cf_role") == "timeseries_id"]
        texts = [name for name, v in beside.items() if v.dtype.kind in "OSUT"]
        texts.sort(key=lambda name: (name != dim, name not in ids, "name" not in str(name).lower()))
        for name in (*texts, *ids):
            labels = [_as_text(label) for label in beside[name].to_numpy().tolist()]
            if len(set(labels)) == len(labels):
                dataset = dataset.drop_vars(name).assign_coords({dim: labels})
                break
    return dataset


def _as_text(label: object) -> str:
    return (label.decode(errors="replace") if isinstance(label, bytes) else str(label)).strip("\0 ")


@dataclass(frozen=True)
class ValidRange:
    """Which of a variable's unpacked values are data: those in range, but for one ``fill``."""

    low: float = -np.inf
    high: float = np.inf
    fill: float = np.nan
    slack: float = 0.0

    @staticmethod
    def of(variable: Any, sample: np.ndarray) -> ValidRange:
        """A range that much of the ``sample`` breaks was written for other data, and is ignored.

        That happens when anomalies are saved with the attributes of the readings.
        """
        attrs, encoding = variable.attrs, variable.encoding
        stored = np.dtype(encoding.get("dtype", variable.dtype))
        scale, offset = float(encoding.get("scale_factor", 1)), float(encoding.get("add_offset", 0))
        whole = stored.kind in "iu"

        def unpacked(bound: Any) -> float:
            # Against the conventions, some give the range of packed whole numbers as it unpacks.
            plain = whole and np.asarray(bound).dtype.kind == "f"
            return float(bound) if plain else float(bound) * scale + offset

        ends = [attrs.get("valid_min", -np.inf), attrs.get("valid_max", np.inf)]
        if np.size(attrs.get("valid_range", ())) == 2:
            ends = list(attrs["valid_range"])
        if any(isinstance(end, str) for end in ends):
            ends = [-np.inf, np.inf]
        low, high = sorted(map(unpacked, ends))
        default = None if "_FillValue" in encoding else _DEFAULT_FILLS.get(stored.str[1:])
        fill = np.nan if default is None else unpacked(default)
        slack = abs(scale) / 2 if whole else 0.0
        distinct = np.unique(
            sample[np.abs(sample) < _FLOAT_FILL] if np.isfinite(ends).any() else []
        )
        outside = np.count_nonzero((distinct < low - slack) | (distinct > high + slack))
        if outside > max(_STALE_SHARE * len(distinct), 2):
            low, high = -np.inf, np.inf
        return ValidRange(max(low, -_FLOAT_FILL), min(high, _FLOAT_FILL), fill, slack)

    def breaks(self, values: np.ndarray) -> np.ndarray:
        broken = (values < self.low - self.slack) | (values > self.high + self.slack)
        return broken if np.isnan(self.fill) else broken | (abs(values - self.fill) < self.slack)


def only_valid(array: Any) -> Any:
    """A DataArray, loaded, with NaN for default fill values and for those out of range."""
    if array.dtype.kind not in "fiu" or array.dtype == np.float16:
        return array
    values = array.to_numpy()
    broken = ValidRange.of(array, values).breaks(values) & ~np.isinf(values)
    return array.copy(data=np.where(broken, np.nan, values)) if broken.any() else array
