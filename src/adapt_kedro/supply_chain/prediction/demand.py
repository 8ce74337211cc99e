"""The Demand Model: a Kalman filter on each segment's log demand and its trend, under the game's own dynamics."""

import numpy as np

from adapt_kedro.supply_chain import rules

LEAST, MOST = np.log(rules.LEAST_DEMAND), np.log(rules.MOST_DEMAND)
TREND_VARIANCE = rules.TREND_STEP**2 / 3
STEEPEST_TREND = -np.log(rules.LEAST_TREND)


class DemandModel:
    def __init__(self) -> None:
        self.log_level = (LEAST + MOST) / 2
        self.trend = np.zeros_like(self.log_level)
        self._level_variance = (MOST - LEAST) ** 2 / 4
        self._covariance, self._trend_variance = np.zeros((2, len(self.trend)))

    def observe(self, requests_by_product: np.ndarray) -> None:
        """Moves on one day. A day without any request, such as day 0, is a day without a market."""
        counts = np.bincount(rules.SEGMENT, requests_by_product)
        if not counts.any():
            return
        trend_variance = self._trend_variance + TREND_VARIANCE
        covariance = self._covariance + trend_variance
        level_variance = self._level_variance + self._covariance + covariance
        predicted = np.clip(self.log_level + self.trend, LEAST, MOST)

        # The log of a Poisson count plus a half is nearly unbiased, with variance 1 / mean.
        surprise, total_variance = np.log(counts + 0.5) - predicted, level_variance + np.exp(-predicted)
        level = predicted + level_variance / total_variance * surprise
        trend = self.trend + covariance / total_variance * surprise
        self._level_variance = level_variance - level_variance**2 / total_variance
        self._covariance = covariance - level_variance * covariance / total_variance
        self._trend_variance = trend_variance - covariance**2 / total_variance

        self.log_level = np.clip(level, LEAST, MOST)
        self.trend = np.where(self.log_level == level, np.clip(trend, -STEEPEST_TREND, STEEPEST_TREND), 0)

    def forecast(self, days_ahead: int | np.ndarray) -> np.ndarray:
        """Mean requests a day by segment (the last axis), that many days after the last one observed."""
        return np.exp(np.clip(self.log_level + np.multiply.outer(days_ahead, self.trend), LEAST, MOST))
