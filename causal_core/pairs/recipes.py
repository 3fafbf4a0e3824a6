"""What a training run is asked to do. Importable without NumPy, for the command line."""

from dataclasses import dataclass
from typing import Literal

FeatureSet = Literal["default", "paper"]


@dataclass(frozen=True)
class Boosting:
    """The settings of one boosted classifier."""

    trees: int
    rate: float
    subsample: float
    depth: int
    leaves: int
    leaf_rows: int
    feature_share: float
    bins: int


@dataclass(frozen=True)
class Recipe:
    """How a shipped model is built. With no ``evaluations``, the boosting settings stand as given.

    Otherwise StoSOO chooses the rate, within ``rates``, and the subsample.
    """

    pairs: int
    evaluations: int
    rates: tuple[float, float]
    boosting: Boosting


RECIPES: dict[FeatureSet, Recipe] = {
    "default": Recipe(
        pairs=80_000,
        evaluations=30,
        rates=(0.02, 0.1),
        boosting=Boosting(1500, 0.04, 0.6, 10, 63, 60, feature_share=0.2, bins=64),
    ),
    "paper": Recipe(
        pairs=36_000,
        evaluations=0,
        rates=(0.001, 0.1),
        boosting=Boosting(3000, 0.006364, 0.6, 12, 4096, 59, feature_share=1.0, bins=128),
    ),
}
