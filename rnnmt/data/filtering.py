"""Which pairs are trained on, which are held out and which are dropped."""

import hashlib
import math
from collections import Counter
from collections.abc import Set

REASONS = ("empty", "ratio", "length")

_VALID_SHARE = 0.05
_VALID_PAIRS = 1000


def _position(source: str) -> float:
    """Where in [0, 1) a source sentence falls. Equal sources fall together, on every machine."""
    return int.from_bytes(hashlib.blake2b(source.encode(), digest_size=6).digest()) / 2**48


class PairFilter:
    """Sees every pair once to learn the corpus's size and median length ratio, then judges each."""

    def __init__(self, max_ratio: float, test_share: float, validation: Set[tuple[str, str]] | None) -> None:
        """`validation` has pairs that must not be trained on. Without it, some are held out."""
        self._max_ratio = max_ratio
        self._test_share = test_share
        self._validation = validation
        self._ratios: Counter[float] = Counter()  # rounded, which bounds the memory
        self._lowest = 1.0
        self._median = 0.0

    def observe(self, source: str, target: str) -> None:
        if source and target:
            self._ratios[self._log_ratio(source, target)] += 1
            self._lowest = min(self._lowest, _position(source))

    def settle(self) -> None:
        pairs = self._ratios.total()
        seen = 0
        for ratio, count in sorted(self._ratios.items()):
            seen += count
            if 2 * seen >= pairs:
                self._median = ratio
                break
        # This limit can only fall as a corpus grows, so a trained pair never moves into validation.
        self._valid_limit = max(self._lowest, min(_VALID_SHARE, _VALID_PAIRS / max(1, pairs)))

    def judge(self, source: str, target: str) -> str:
        """`train`, `valid`, `test`, or the reason to drop the pair."""
        if not source or not target:
            return "empty"
        if self._validation and (source, target) in self._validation:
            return "duplicate"
        position = _position(source)
        held_out = self._validation is None and position <= self._valid_limit
        needed = held_out and position == self._lowest  # validation is never left empty
        if self._too_uneven(source, target) and not needed:
            return "ratio"
        if held_out:
            return "valid"
        return "test" if position >= 1 - self._test_share else "train"

    def judge_synthetic(self, source: str, target: str) -> str:
        """Such a pair is never held out."""
        return (
            "empty"
            if not (source and target)
            else "ratio"
            if self._too_uneven(source, target)
            else "synthetic"
        )

    def _too_uneven(self, source: str, target: str) -> bool:
        return abs(self._log_ratio(source, target) - self._median) > math.log(self._max_ratio)

    @staticmethod
    def _log_ratio(source: str, target: str) -> float:
        return round(math.log(len(target) / len(source)), 3)
