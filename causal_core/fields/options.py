"""What a user may say about a gridded field, and about a map of it."""

from dataclasses import dataclass
from math import isfinite
from numbers import Integral
from typing import Literal

from causal_core.errors import InputError
from causal_core.settings import Settings

MOST_MODES = 100


@dataclass(frozen=True)
class Region:
    """A box on the globe.

    Attributes:
        name: The name of its series.
        south: Its southern edge, in degrees north.
        north: Its northern edge, in degrees north.
        west: Its western edge, in degrees east, counted from 0 or from -180.
        east: Its eastern edge, which may lie across the date line or the prime meridian.
    """

    name: str
    south: float
    north: float
    west: float
    east: float

    def __post_init__(self) -> None:
        finite = isfinite(self.west) and isfinite(self.east)
        if not (self.name and finite and -90 <= self.south <= self.north <= 90):
            raise InputError(
                f"The region {self.name!r} needs a name and its south, north, west and east edges "
                "in that order, with latitudes from -90 to 90."
            )

    @staticmethod
    def of(name: object, edges: object) -> Region:
        """From four numbers, or from them as text with commas."""
        try:
            parts = edges.split(",") if isinstance(edges, str) else edges
            south, north, west, east = map(float, parts)  # type: ignore[call-overload]
        except TypeError, ValueError:
            raise InputError(
                f"The region {str(name)!r} needs four numbers, as in nino34=-5,5,190,240 "
                "(south,north,west,east)."
            ) from None
        return Region(str(name).strip(), south, north, west, east)

    @property
    def width(self) -> float:
        """The degrees from its western edge eastwards."""
        return 360.0 if self.east - self.west >= 360 else (self.east - self.west) % 360


@dataclass(frozen=True)
class FieldOptions:
    """How a gridded variable becomes series.

    Attributes:
        modes: How many patterns to keep of each field; chosen from the data if left out.
        regions: Boxes whose area means are the series, in place of patterns unless modes is given.
        levels: The heights, depths or members to keep; all, if left out.
    """

    modes: int | None = None
    regions: tuple[Region, ...] = ()
    levels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.modes is not None:
            if not isinstance(self.modes, Integral) or not 1 <= self.modes <= MOST_MODES:
                raise InputError(
                    f"--modes takes a whole number from 1 to {MOST_MODES}, not {self.modes!r}."
                )
            object.__setattr__(self, "modes", int(self.modes))
        if len({region.name for region in self.regions}) < len(self.regions):
            raise InputError("Two regions have the same name; give each its own.")

    @property
    def asks_for_series(self) -> bool:
        return self.modes is not None or bool(self.regions)


@dataclass(frozen=True)
class MapSettings:
    """What a map tests.

    Attributes:
        max_lag: The longest delay to test, in steps; "auto" is 6, or fewer in a short record.
        alpha: The false discovery rate over the map.
        same_time: Whether to test lag 0 too, where the data cannot say which way a link runs.
        when: Conditions on the effect's steps, each such as month=12,1,2.
    """

    max_lag: int | Literal["auto"] = "auto"
    alpha: float = 0.05
    same_time: bool = False
    when: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        checked = Settings(max_lag=self.max_lag, alpha=self.alpha)
        object.__setattr__(self, "max_lag", checked.max_lag)
        object.__setattr__(self, "alpha", checked.alpha)


def no_field() -> InputError:
    return InputError("--modes, --region and --level are for a gridded field, and there is none.")
