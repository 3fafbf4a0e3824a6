"""The paper's F-test of a list's last stage, and what its threshold asks of a cause."""

from dataclasses import dataclass

from scipy.special import fdtrc


@dataclass(frozen=True)
class FTest:
    lag: int
    spare_rows: int
    threshold: float

    def statistic(self, before: float, last: float) -> float:
        return (before - last) / self.lag / (last / self.spare_rows)

    def p_value(self, statistic: float) -> float:
        """SciPy's ``f.sf``, which underflows to 0 far later than ``1 - f.cdf`` rounds to it."""
        return float(fdtrc(self.lag, self.spare_rows, max(statistic, 0)))

    def passes(self, p_value: float) -> bool:
        return p_value <= self.threshold

    def share_needed(self) -> float:
        """The share of the error that the last stage must remove; 1 if no share is enough."""
        low, high = 0.0, 1.0
        for _ in range(36):
            share = (low + high) / 2
            if self.passes(self.p_value(self.statistic(1, 1 - share))):
                high = share
            else:
                low = share
        return high
