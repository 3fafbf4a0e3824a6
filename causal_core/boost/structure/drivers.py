"""Hidden drivers: series that are not in the table, each with a memory, and each moving several.

They are fitted by structural EM (Friedman 1997). Given the equations, a driver's path is Gaussian,
and is found frequency by frequency. Given its expected products, each equation is selected again.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import fft, sparse

from causal_core.boost.structure.innovations import standardise
from causal_core.boost.structure.neighbourhoods import Columns, Pairs
from causal_core.boost.structure.ordering import Ordering, penalties
from causal_core.boost.structure.selection import select

MOST_DRIVERS = 4
_LAGS = 5
_FEWEST_MOVED, _CLIQUE = 3, 6
# Links start dear and get cheaper, so that the drivers have first claim on what is shared.
_MARKUPS = (64,) * 6 + (16,) * 3 + (4,) * 3 + (2,) * 2 + (1,) * 24
_HOPELESS = 0.1
_DOMINANT, _DOMINANT_IN_FEW, _PLAIN = 0.5, 0.9, 5.0
_SPARSER, _SWEEPING = 0.8, 0.2
_WORTH_OF_A_LINK, _PRICE_OF_A_DRIVER = 0.006, 0.015


@dataclass(frozen=True)
class Drivers:
    """Arrays are shaped (drivers, series).

    Attributes:
        lag: At which it acts most, counted from the series that it reaches first.
        strength: Its share of what the series' own past and its causes leave; 0 if none.
        pushes: What they add to each series, shaped (series, rows), along one likely path. A draw,
            unlike the mean path, can stand among a regression's columns.
    """

    lag: np.ndarray
    strength: np.ndarray
    pushes: np.ndarray


@dataclass(frozen=True)
class _State:
    """The drivers' mean ``paths`` and their lags' ``doubt``, and the equations fitted to them."""

    paths: np.ndarray
    doubt: np.ndarray
    loadings: np.ndarray
    residuals: np.ndarray
    noise: np.ndarray
    linked: np.ndarray
    n_delayed: int
    products: np.ndarray
    penalty: float
    cost: float = np.inf
    spectra: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def moved(self) -> np.ndarray:
        return np.abs(self.loadings).sum(axis=2) > 0

    @property
    def power(self) -> np.ndarray:
        """The variance that each driver adds to each series, shaped (drivers, series)."""
        count = len(self.paths)
        own = self.products.reshape(count, _LAGS, count, _LAGS)[range(count), :, range(count)]
        return np.einsum("edi,dij,edj->de", self.loadings, own, self.loadings)

    @property
    def is_hidden(self) -> bool:
        """Whether the drivers move enough series, and none is just one series' own noise."""
        moves, clearness = self.moved.sum(axis=0), self.power / self.noise
        most = np.where(moves > _CLIQUE, _DOMINANT, _DOMINANT_IN_FEW) * clearness.sum(axis=1)
        alone = clearness.max(axis=1) > np.maximum(most, _PLAIN)
        return bool(moves.min() >= 2 and moves.max() >= _FEWEST_MOVED and not alone.any())


def find_drivers(
    columns: Columns, pairs: Pairs, counts: np.ndarray, start: np.ndarray
) -> Drivers | None:
    """Drivers are kept if they fit better than links, and leave fewer among what they move."""
    fitter = _Fitter(columns, pairs, counts, start)
    state = plain = fitter.plain()
    best, worth = None, max(_WORTH_OF_A_LINK - fitter.entry, 0)
    for count in range(1, MOST_DRIVERS + 1):
        state = fitter.with_another(state)
        if state.is_hidden and _improves(state, best or plain, plain, pairs, worth):
            best = state
        elif count > 1 or state.cost > plain.cost + _HOPELESS:
            break
    if not best or _links_left(best, plain, pairs) > _SPARSER:
        return None
    # Drivers bring arrows of their own, and must do away with a link for every two of those.
    return _describe(best) if plain.linked.sum() - best.linked.sum() >= best.moved.sum() else None


def _improves(state: _State, best: _State, plain: _State, pairs: Pairs, worth: float) -> bool:
    """A driver must pay its price, unless it replaces a whole clique and fits as well.

    The delayed links that it does away with count towards the price: each would be a false arrow.
    ``worth`` is what a link counts for beyond its penalty.
    """
    saved = (best.linked.sum() - state.linked.sum()) / 2
    fits = saved >= 2 and state.cost < best.cost + worth * saved
    credit = worth * np.clip(plain.n_delayed - state.n_delayed, 0, _CLIQUE)
    pays = state.cost - credit < plain.cost - _PRICE_OF_A_DRIVER * len(state.paths)
    as_well = state.cost - state.penalty < plain.cost - plain.penalty + _PRICE_OF_A_DRIVER
    sweeps = saved >= _CLIQUE - 1 and as_well and _links_left(state, plain, pairs) <= _SWEEPING
    return bool(fits and (pays or sweeps))


def _links_left(state: _State, plain: _State, pairs: Pairs) -> float:
    """The share that remain, among the series that the drivers move."""
    moved = state.moved.sum(axis=1) > 0
    among = moved[pairs.effect] & moved[pairs.cause]
    return float(state.linked[among].sum() / max(plain.linked[among].sum(), 1))


def _describe(state: _State) -> Drivers:
    (count, n_rows), loadings = state.paths.shape, state.loadings
    noise = fft.rfft(np.random.default_rng(0).standard_normal((count, n_rows))).T[:, :, None]
    drawn = state.paths + fft.irfft((np.linalg.cholesky(state.spectra) @ noise)[:, :, 0].T, n_rows)
    pushes = standardise(loadings.reshape(len(loadings), -1) @ _lagged(drawn))
    power, lag = state.power, np.abs(loadings).argmax(axis=2).T
    first = np.where(power > 0, lag, _LAGS).min(axis=1, keepdims=True)
    return Drivers((lag - first) * (power > 0), power / (power.sum(axis=0) + state.noise), pushes)


def invert_each(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverses and log-determinants of many tiny Hermitian matrices, stacked on the last axis.

    They are positive definite, so elimination needs no pivoting, and works on all of them at once.
    """
    matrices, log_determinant = matrices.copy(), np.zeros(matrices.shape[2])
    for at in range(len(matrices)):
        pivot, column = matrices[at, at].real.copy(), matrices[:, at].copy()
        matrices[:, at], matrices[at, at], column[at] = 0, 1, 0
        matrices[at] *= 1 / pivot
        matrices -= column[:, None] * matrices[at]
        log_determinant += np.log(pivot)
    return matrices, log_determinant


def _lagged(paths: np.ndarray) -> np.ndarray:
    """Time is taken as a circle, which matters in a few rows only."""
    lags = [np.roll(paths, lag, axis=1) for lag in range(_LAGS)]
    return np.stack(lags, axis=1).reshape(-1, paths.shape[1])


class _Fitter:
    def __init__(
        self, columns: Columns, pairs: Pairs, counts: np.ndarray, start: np.ndarray
    ) -> None:
        self._pairs, self._neighbourhoods = pairs, columns.neighbourhoods
        self._used, self._n = counts > 0, int(np.count_nonzero(counts))
        store = columns.store
        self._store = (store - store[:, self._used].mean(axis=1, keepdims=True)) * self._used
        count = len(start)
        self._grams = [columns.gram(effect, 1.0 * self._used) for effect in range(count)]
        n_rows = np.full(count, self._n)
        ordering = Ordering(pairs, self._neighbourhoods, self._grams, n_rows, start)
        self._allowed = [ordering.allowed(effect) for effect in range(count)]
        self._penalty, self.entry = penalties(
            self._n, max(each.owner.max() for each in self._neighbourhoods)
        )
        self._turns = np.exp(-2j * np.pi * np.outer(fft.rfftfreq(len(counts)), np.arange(_LAGS)))
        self._twists = (self._turns.T.conj()[:, None] * self._turns.T).reshape(_LAGS**2, -1)

    def plain(self) -> _State:
        state = self._maximise(np.empty((0, len(self._used))), np.empty((0, 0)), 1)
        return replace(state, cost=np.log(state.noise).sum() + state.penalty)

    def with_another(self, state: _State) -> _State:
        size = len(state.doubt)
        doubt = np.eye(size + _LAGS) / 4
        doubt[:size, :size] = state.doubt
        paths, last = np.vstack([state.paths, np.sqrt(3 / 4) * self._guess(state)]), np.inf
        for markup in _MARKUPS:
            state = self._expect(self._maximise(paths, doubt, markup))
            paths, doubt = state.paths, state.doubt
            if markup == 1 and last - state.cost < 0.2 / self._n:
                break
            last = state.cost if markup == 1 else np.inf
        return state

    def _guess(self, state: _State) -> np.ndarray:
        """What the series most share beyond the drivers so far, each moved to its best lag."""
        bare = self._maximise(state.paths, state.doubt, np.inf)
        left = bare.residuals - bare.loadings.reshape(len(bare.noise), -1) @ _lagged(bare.paths)
        left, each = standardise(np.tanh(standardise(left) / 2)), np.arange(len(left))
        moved = np.array([np.roll(left, -lag, axis=1) for lag in range(-3, 4)], np.float32)
        shared = ((moved @ moved[3].T) ** 2).max(axis=0) * (1 - np.eye(len(left)))
        weights, lags = 1.0 * (each == (shared @ shared.sum(axis=1)).argmax()), 0 * each + 3
        for _ in range(4):
            parts = weights[:, None] * moved[lags, each]
            fits = np.einsum("jet,et->ej", moved, standardise(parts.sum(axis=0) - parts))
            lags = np.abs(fits).argmax(axis=1)
            # The second largest, since no one series may stand for the driver.
            most = np.sort(np.abs(weights := fits[each, lags]))[-2] + 1e-12
            weights = np.clip(weights / most, -1, 1) * (np.abs(weights) > 0.3 * most)
        shares = (weights**2 + 1e-12) / (weights**2 + 1e-12).sum()
        path = np.roll(weights @ moved[lags, each], round(shares @ lags) - 3 - _LAGS // 2)
        memory = 0.7 * np.clip(shares @ [gram[0, 1] for gram in self._grams], -1, 1)
        return standardise(fft.irfft(fft.rfft(path) / (1 - memory * self._turns[:, 1]), len(path)))

    def _maximise(self, paths: np.ndarray, doubt: np.ndarray, markup: float) -> _State:
        lags, count = _lagged(paths) * self._used, len(self._grams)
        cross = (self._store @ lags.T.astype(np.float32)) / self._n
        products = lags @ lags.T / self._n + doubt + 1e-7 * np.eye(len(lags))
        loadings, noise, spent = np.zeros((count, len(lags))), np.empty(count), 0.0
        slopes, linked, close = [], [], []
        penalty, entry = self._penalty, self.entry
        for effect, own in enumerate(self._neighbourhoods):
            size, most = len(own.columns), own.owner.max()
            gram = np.empty((size + len(lags),) * 2)
            gram[:size, :size], gram[size:, size:] = self._grams[effect], products
            gram[:size, size:], gram[size:, :size] = cross[own.columns], cross[own.columns].T
            owner = np.concatenate([own.owner, most + 1 + np.arange(len(lags)) // _LAGS])
            allowed = np.concatenate([self._allowed[effect], np.ones(len(lags), bool)])
            kept = np.zeros(len(gram), bool)
            if markup > 1:
                first = allowed & ((owner == 0) | (owner > most))
                kept = select(gram, owner, first, penalty, entry)[1]
            dear = min(penalty * markup, 50), min(entry * markup, 50)
            at = np.flatnonzero(select(gram, owner * ~kept, allowed, *dear)[1])
            fit = np.zeros(len(gram))
            fit[at] = np.linalg.solve(gram[at][:, at], gram[0, at])
            noise[effect], loadings[effect] = max(gram[0, 0] - fit @ gram[0], 1e-6), fit[size:]
            fit[0] = -1
            slopes.append(-fit[:size])
            linked.append(np.bincount(owner[at], minlength=most + 1)[1 : most + 1] > 0)
            now = at[at < size][own.present[at[at < size]]]
            close.append(np.bincount(owner[now], minlength=most + 1)[1:] > 0)
            spent += penalty * np.count_nonzero(owner[at]) + entry * linked[-1].sum()
        ends = np.cumsum([0, *map(len, slopes)])
        places = np.concatenate([own.columns for own in self._neighbourhoods])
        weights = np.concatenate(slopes, dtype=np.float32)
        equations = sparse.csr_array((weights, places, ends), (count, len(self._store)))
        equations.eliminate_zeros()
        either, within = np.concatenate(linked), np.concatenate(close)
        return _State(
            paths,
            doubt,
            loadings.reshape(count, len(paths), _LAGS),
            (equations @ self._store).astype(float),
            noise,
            either | either[self._pairs.back],
            int(np.count_nonzero(either & ~within & ~within[self._pairs.back])),
            products,
            spent + penalty * len(paths),
        )

    def _expect(self, state: _State) -> _State:
        """The paths given the equations, and the cost: -2 log-likelihood a row, and penalties."""
        count, n_rows = state.paths.shape
        first = np.arange(count) * _LAGS
        power = state.products[first, first]
        memory = np.clip(state.products[first, first + 1] / power, -0.98, 0.98)
        prior = np.abs(1 - memory * self._turns[:, 1:2]) ** 2 / (power * (1 - memory**2))
        flat = state.loadings.reshape(len(state.noise), -1)
        weighted = flat.T / state.noise
        blocks = (weighted @ flat).reshape(count, _LAGS, count, _LAGS).transpose(1, 3, 0, 2)
        precision = (blocks.reshape(_LAGS**2, -1).T @ self._twists).reshape(count, count, -1)
        precision[range(count), range(count)] += prior.T
        pulls = (weighted @ state.residuals).reshape(count, _LAGS, n_rows)
        pull = np.sum([np.roll(pulls[:, lag], -lag, axis=1) for lag in range(_LAGS)], axis=0)
        spectra, log_determinant = invert_each(precision)
        paths = fft.irfft((spectra * fft.rfft(pull)).sum(axis=1), n_rows)
        apart = np.arange(_LAGS) - np.arange(_LAGS)[:, None]
        doubt = fft.irfft(spectra, n_rows)[:, :, apart].transpose(0, 2, 1, 3)
        squares = np.einsum("et,et->e", state.residuals, state.residuals) / state.noise
        cost = (np.log(state.noise) + squares / self._n - 1).sum() - (pull * paths).sum() / self._n
        cost += (log_determinant - np.log(prior).sum(axis=1)).mean()
        doubt, spectra = doubt.reshape(count * _LAGS, -1), spectra.transpose(2, 0, 1)
        return replace(state, paths=paths, doubt=doubt, cost=cost + state.penalty, spectra=spectra)
