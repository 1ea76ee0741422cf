"""Word precision, recall and F-measure, as a metric in sacreBLEU's terms."""

from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics.base import Score
from sacrebleu.metrics.bleu import BLEU


class WordScore(Score):
    def __init__(self, matches: float, hypothesis: float, reference: float) -> None:
        self.precision = 100 * matches / hypothesis if hypothesis else 0.0
        self.recall = 100 * matches / reference if reference else 0.0
        super().__init__("WordF", 200 * matches / (hypothesis + reference) if matches else 0.0)
        self._verbose = f"(P = {self.precision:.2f} R = {self.recall:.2f})"


class WordOverlap(BLEU):
    """Clipped word matches over c and over r, and their harmonic mean.

    Of several references, each sentence takes the one that gives it the highest F.
    """

    def _extract_reference_info(self, refs: Sequence[str]) -> dict[str, Any]:
        return {"each": [super(WordOverlap, self)._extract_reference_info([reference]) for reference in refs]}

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[int]:
        each = [
            super(WordOverlap, self)._compute_segment_statistics(hypothesis, one)
            for one in ref_kwargs["each"]
        ]
        return max(each, key=lambda stats: self._compute_score_from_stats(stats).score)

    def _compute_score_from_stats(self, stats: Sequence[int]) -> Any:
        return WordScore(float(stats[2]), float(stats[0]), float(stats[1]))

    def get_signature(self) -> Any:
        signature = super().get_signature()
        signature.info.update(eff=None, smooth=None)
        return signature
