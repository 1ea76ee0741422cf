"""Comparing systems: paired tests, and scores by source length."""

import dataclasses
from collections.abc import Sequence

from rnnmt.metrics.resampling import PAIRED_TESTS, from_totals
from rnnmt.metrics.scoring import Lines, Scorer

_BUCKET = 10  # words
_LAST_BUCKET = 6


def p_values(scorer: Scorer, baseline: Lines, others: Sequence[Lines]) -> dict[str, list[float]]:
    """By metric, for each other system: the chance of such a difference if it equalled the baseline."""
    test, seed = PAIRED_TESTS[scorer.options.paired_test], scorer.options.seed
    return {
        name: [
            test(scorer.metric(name), scorer.statistics(name, baseline), scorer.statistics(name, other), seed)
            for other in others
        ]
        for name in scorer.options.metrics
    }


@dataclasses.dataclass(frozen=True)
class Bucket:
    least: int  # source words
    most: int | None
    sentences: int
    scores: dict[str, list[float]]  # by metric, for each system

    @property
    def label(self) -> str:
        return f"{self.least}+" if self.most is None else f"{self.least}-{self.most}"


def by_source_length(scorer: Scorer, sources: Lines, systems: Sequence[Lines]) -> list[Bucket]:
    members: dict[int, list[int]] = {}
    for line, source in enumerate(sources):
        members.setdefault(min(_LAST_BUCKET, max(0, len(source.split()) - 1) // _BUCKET), []).append(line)
    buckets = []
    for number, lines in sorted(members.items()):
        most = None if number == _LAST_BUCKET else (number + 1) * _BUCKET
        scores = {
            name: [
                from_totals(scorer.metric(name), scorer.statistics(name, each)[lines].sum(0)).score
                for each in systems
            ]
            for name in scorer.options.metrics
        }
        buckets.append(Bucket(number * _BUCKET + 1, most, len(lines), scores))
    return buckets
