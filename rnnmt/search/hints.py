"""Steering a search towards earlier translations, by a reward for their n-grams (Zhang et al. 2018)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rnnmt.search.backend import Bars
from rnnmt.text.vocabulary import PAD, START

_ORDER = 4


class Hint(NamedTuple):
    """Translations one after another, each after a start token."""

    tokens: np.ndarray
    rewards: np.ndarray  # for each token: what every n-gram that ends there is worth
    allowances: np.ndarray  # for each token: how often its translation has it


class Hints:
    """A constraint that makes tokens cheaper. Of the places where a token could be from, the best counts."""

    def __init__(self, hints: Sequence[Hint | None]) -> None:
        width = max(len(hint.tokens) for hint in hints if hint)
        self._tokens = np.full((len(hints), _ORDER + width), PAD, np.int32)
        self._rewards = np.zeros((len(hints), width), np.float32)
        self._allowances = np.zeros((len(hints), width), np.int32)
        for row, hint in enumerate(hints):
            if hint:
                count = len(hint.tokens)
                self._tokens[row, _ORDER : _ORDER + count] = hint.tokens
                self._rewards[row, :count], self._allowances[row, :count] = hint.rewards, hint.allowances

    def bar(self, bars: Bars, sentences: np.ndarray, history: np.ndarray) -> None:
        rows, places = np.nonzero(self._rewards[sentences])
        own, history = sentences[rows], np.column_stack([np.full(len(history), START), history])
        tokens = self._tokens[own, places + _ORDER]
        matching, ngrams = np.ones(len(rows), bool), np.ones(len(rows), np.float32)
        for back in range(1, min(_ORDER, history.shape[1] + 1)):
            matching &= self._tokens[own, places + _ORDER - back] == history[rows, -back]
            ngrams += matching
        # A token that has been written as often as the translation has it earns no more, or loops would pay.
        fresh = (history[rows] == tokens[:, None]).sum(1) < self._allowances[own, places]
        amounts = self._rewards[own, places] * ngrams * fresh
        order = np.lexsort((-amounts, tokens, rows))
        best = order[np.diff(rows[order].astype(np.int64) << 32 | tokens[order], prepend=-1) != 0]
        bars.add(rows[best], tokens[best], amounts[best])
