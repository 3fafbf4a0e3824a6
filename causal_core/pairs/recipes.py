"""What a training run is asked to do. Importable without NumPy, for the command line."""

from dataclasses import dataclass, replace
from typing import Literal

from causal_core.errors import InputError

FeatureSet = Literal["default", "paper"]

FEWEST_PAIRS = 30
MOST = {"pairs": 2_000_000, "evaluations": 10_000, "trees": 20_000, "seed": 10**9}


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
        pairs=90_000,
        evaluations=30,
        rates=(0.01, 0.025),
        boosting=Boosting(1500, 0.02, 0.6, 12, 95, 100, feature_share=0.05, bins=64),
    ),
    "paper": Recipe(
        pairs=36_000,
        evaluations=0,
        rates=(0.001, 0.1),
        boosting=Boosting(3000, 0.006364, 0.6, 12, 4096, 59, feature_share=1.0, bins=128),
    ),
}


@dataclass(frozen=True)
class TrainingPlan:
    """What to train. A number left out is the recipe's.

    Attributes:
        features: The feature set, with its recipe.
        data: A file of your labelled pairs: ChaLearn's files, or Parquet.
        pairs: The synthetic pairs to make; the recipe's number if left out, or none with your data.
        evaluations: The budget of the search for rate and subsample; 0 for no search.
        trees: The trees in each classifier.
        seed: The seed of every random choice.
        shipped: Whether to rebuild both shipped models, with every other setting left as it is.
        real: Whether to learn from the listed pairs from public tables too.
    """

    features: FeatureSet = "default"
    data: str | None = None
    pairs: int | None = None
    evaluations: int | None = None
    trees: int | None = None
    seed: int = 0
    shipped: bool = False
    real: bool = False

    def __post_init__(self) -> None:
        least = {"pairs": 0 if self.data else FEWEST_PAIRS, "evaluations": 0, "trees": 1, "seed": 0}
        for name, most in MOST.items():
            if (value := getattr(self, name)) is not None and not least[name] <= value <= most:
                raise InputError(f"--{name} must be from {least[name]} to {most:,}, not {value}.")
        if self.shipped and replace(self, shipped=False) != TrainingPlan():
            raise InputError("--shipped follows the fixed recipes; leave out the other settings.")

    def models(self) -> dict[str, TrainingPlan]:
        """The plan of each model to build, by the name of its files."""
        if not self.shipped:
            return {"model": self}
        return {name: TrainingPlan(name, real=True) for name in RECIPES}

    def recipe(self) -> Recipe:
        usual = RECIPES[self.features]
        pairs = 0 if self.data else usual.pairs
        return replace(
            usual,
            pairs=pairs if self.pairs is None else self.pairs,
            evaluations=usual.evaluations if self.evaluations is None else self.evaluations,
            boosting=replace(usual.boosting, trees=self.trees or usual.boosting.trees),
        )
