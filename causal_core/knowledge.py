"""Prior knowledge: matched to a table's names, checked, and held by position."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from causal_core.errors import InputError
from causal_core.settings import Settings
from causal_core.tables.names import name_matcher

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Knowledge:
    """``forbidden`` and ``required`` have a line per pair: the cause's position, and the effect's.

    ``tier`` and ``exogenous`` have a place per series. The tier of a series in none is NaN, which
    is neither earlier nor later than another.
    """

    forbidden: np.ndarray
    required: np.ndarray
    tier: np.ndarray
    exogenous: np.ndarray


def match_knowledge(names: Sequence[str], settings: Settings) -> Settings:
    """The settings with the table's own spelling of each name. A contradiction is refused."""
    in_tier, outside = name_matcher(names, "--tier"), name_matcher(names, "--exogenous")
    matched = replace(
        settings,
        forbidden=_match_pairs(names, settings.forbidden, "--forbid"),
        required=_match_pairs(names, settings.required, "--require"),
        tiers=tuple(tuple(map(in_tier, tier)) for tier in settings.tiers),
        exogenous=tuple(map(outside, settings.exogenous)),
    )
    _check_required(matched)
    return matched


@lru_cache(maxsize=4)
def locate_knowledge(names: tuple[str, ...], settings: Settings) -> Knowledge:
    """Of settings that `match_knowledge` returned. Cached, as each effect asks for it."""
    place, tier_of = {name: at for at, name in enumerate(names)}, _number_tiers(settings.tiers)

    def positions(pairs: Pairs) -> np.ndarray:
        ends = [(place[cause], place[effect]) for cause, effect in pairs if cause != effect]
        return np.array(ends, dtype=np.int64).reshape(-1, 2)

    exogenous = set(settings.exogenous)
    return Knowledge(
        forbidden=positions(settings.forbidden),
        required=positions(settings.required),
        tier=np.array([tier_of.get(name, np.nan) for name in names]),
        exogenous=np.array([name in exogenous for name in names]),
    )


def _match_pairs(names: Sequence[str], pairs: Pairs, option: str) -> Pairs:
    end = name_matcher(names, option)
    return tuple((end(cause), end(effect)) for cause, effect in pairs)


def _number_tiers(tiers: Iterable[Iterable[str]]) -> dict[str, int]:
    tier_of: dict[str, int] = {}
    for number, tier in enumerate(tiers, 1):
        for name in tier:
            if tier_of.setdefault(name, number) != number:
                raise InputError(
                    f"{name!r} is in tiers {tier_of[name]} and {number}; keep it in one of them."
                )
    return tier_of


def _check_required(settings: Settings) -> None:
    tier_of = _number_tiers(settings.tiers)
    forbidden, exogenous = set(settings.forbidden), set(settings.exogenous)
    for cause, effect in settings.required:
        if cause == effect:
            raise InputError(
                f"A link from {cause!r} to itself cannot be required; a series' own past is "
                "always in its model."
            )
        if (cause, effect) in forbidden:
            clash = "it is forbidden too"
        elif effect in exogenous:
            clash = f"{effect!r} is exogenous"
        elif tier_of.get(cause, np.nan) > tier_of.get(effect, np.nan):
            clash = f"{effect!r} is in an earlier tier"
        else:
            continue
        raise InputError(
            f"The link from {cause!r} to {effect!r} is required, but {clash}; drop one of the two."
        )
