"""BLEU (Papineni et al. 2002): the geometric mean of clipped n-gram precisions, times a brevity penalty.

sacreBLEU counts the n-grams. c is the length of the hypotheses, and r that of the references.
"""

import math
from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics.bleu import BLEU, BLEUScore


class StandardBLEU(BLEU):
    @staticmethod
    def brevity_penalty(c: int, r: int) -> float:
        """The paper's, and sacreBLEU's."""
        return 1.0 if c >= r else math.exp(1 - r / c) if c else 0.0

    def _compute_score_from_stats(self, stats: Sequence[int]) -> BLEUScore:
        c, r = int(stats[0]), int(stats[1])
        plain, penalty = super()._compute_score_from_stats([c, c, *stats[2:]]), self.brevity_penalty(c, r)
        return BLEUScore(penalty * plain.score, plain.counts, plain.totals, plain.precisions, penalty, c, r)


class LinearBrevityBLEU(StandardBLEU):
    @staticmethod
    def brevity_penalty(c: int, r: int) -> float:
        """That of many textbooks."""
        return 1.0 if c >= r else c / r

    def get_signature(self) -> Any:
        signature = super().get_signature()
        signature._abbr["brevity"] = "bp"
        signature.info = {"brevity": "linear", **signature.info}
        return signature


BREVITY = {"exponential": StandardBLEU, "linear": LinearBrevityBLEU}
