"""Comparing systems: paired tests, and scores by source length."""

import dataclasses
from collections.abc import Sequence

from sacrebleu.significance import PairedTest

from rnnmt.metrics.scoring import Lines, Scorer, seeded

_BUCKET = 10  # words
_LAST_BUCKET = 6


def p_values(scorer: Scorer, baseline: Lines, others: Sequence[Lines]) -> dict[str, list[float]]:
    """By metric, for each other system: the chance of such a difference if it equalled the baseline."""
    systems: list[tuple[str, Lines]] = [
        (str(number), scorer.prepare(lines)) for number, lines in enumerate([baseline, *others])
    ]
    test_type = "bs" if scorer.options.paired_test == "bootstrap" else "ar"
    values = {}
    for name in scorer.options.metrics:
        with seeded(scorer.options.seed):
            results = PairedTest(systems, {name: scorer.metric(name)}, scorer.references, test_type)()[1]
        first, *rest = next(column for key, column in results.items() if key != "System")
        # sacreBLEU counts only differences above the real one, so to it a difference of 0 is significant.
        values[name] = [1.0 if other.score == first.score else float(other.p_value) for other in rest]  # type: ignore[union-attr, arg-type]
    return values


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
    options = dataclasses.replace(scorer.options, confidence=False)
    buckets = []
    for number, lines in sorted(members.items()):
        own = Scorer([[reference[line] for line in lines] for reference in scorer.references], options)
        each = [own.corpus([system[line] for line in lines]) for system in systems]
        most = None if number == _LAST_BUCKET else (number + 1) * _BUCKET
        scores = {name: [one[name].score for one in each] for name in options.metrics}
        buckets.append(Bucket(number * _BUCKET + 1, most, len(lines), scores))
    return buckets
