"""The paired bootstrap (Koehn 2004) and approximate randomization, over each line's counts.

The draws are sacreBLEU's for the same seed, but are made a few at a time. Unlike there, a trial that
ties with the observed difference counts, as the definition of a p-value asks.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from sacrebleu.metrics.base import Metric

RESAMPLES = 1000
_TRIALS = 10_000
_TRIALS_AT_ONCE = 32  # a multiple of the bits in one draw, so that the stream of draws is unbroken
_MOST_ENUMERATED = 13  # lines that differ
_ROUNDING = 1e-9


def from_totals(metric: Metric, totals: np.ndarray) -> Any:
    return metric._compute_score_from_stats(
        [int(each) if each.is_integer() else each for each in totals.tolist()]
    )


def resampled(statistics: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """The totals of each resample of the lines."""
    random, lines = np.random.default_rng(seed), len(statistics)
    for _ in range(RESAMPLES):
        yield np.bincount(random.choice(lines, lines), minlength=lines) @ statistics


def _gap(metric: Metric, first: np.ndarray, second: np.ndarray) -> float:
    return abs(from_totals(metric, first).score - from_totals(metric, second).score)


def bootstrap(metric: Metric, first: np.ndarray, second: np.ndarray, seed: int) -> float:
    """How often a resample's difference is as far above their mean as the observed one is above zero."""
    observed = _gap(metric, first.sum(0), second.sum(0))
    if observed < _ROUNDING:
        return 1.0
    gaps = np.array(
        [_gap(metric, *np.split(totals, 2)) for totals in resampled(np.hstack([first, second]), seed)]
    )
    return (int(np.sum(gaps - gaps.mean() >= observed - _ROUNDING)) + 1) / (RESAMPLES + 1)


def randomization(metric: Metric, first: np.ndarray, second: np.ndarray, seed: int) -> float:
    """How often swapping lines between the systems gives as large a difference. With few to swap, exactly."""
    totals, differing = (first.sum(0), second.sum(0)), (first != second).any(1)
    observed, changes = _gap(metric, *totals), (second - first)[differing]

    def as_large(swaps: np.ndarray) -> int:
        gaps = (_gap(metric, totals[0] + moved, totals[1] - moved) for moved in swaps @ changes)
        return sum(gap >= observed - _ROUNDING for gap in gaps)

    if len(changes) <= _MOST_ENUMERATED:
        return as_large(np.array(list(itertools.product((0, 1), repeat=len(changes))))) / 2 ** len(changes)
    random = np.random.default_rng(seed)
    sizes = (min(_TRIALS_AT_ONCE, _TRIALS - done) for done in range(0, _TRIALS, _TRIALS_AT_ONCE))
    count = sum(
        as_large(random.integers(2, size=(size, len(first)), dtype=bool)[:, differing]) for size in sizes
    )
    return (count + 1) / (_TRIALS + 1)


PAIRED_TESTS = {"bootstrap": bootstrap, "randomization": randomization}
