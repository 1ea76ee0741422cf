"""Constraints: small objects that bar tokens, given each hypothesis so far. All searches share them."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from rnnmt.config import MAX_TOKENS
from rnnmt.search.backend import Bars
from rnnmt.text.vocabulary import END


class Constraint(Protocol):
    def bar(self, bars: Bars, sentences: np.ndarray, history: np.ndarray) -> None:
        """`history` [rows, length] has each hypothesis's tokens, and `sentences` [rows] its sentence."""


def default_limit(source_length: int, length_ratio: float) -> int:
    """T: twice the length to be expected, and ten more."""
    return min(MAX_TOKENS, math.ceil(2 * max(1.0, length_ratio) * source_length) + 10)


@dataclasses.dataclass(frozen=True)
class Never:
    """Some tokens are never chosen."""

    mask: np.ndarray  # [tokens]

    @classmethod
    def of(cls, tokens: Sequence[int], size: int) -> "Never":
        mask = np.zeros(size, bool)
        mask[list(tokens)] = True
        return cls(mask)

    def bar(self, bars: Bars, sentences: np.ndarray, history: np.ndarray) -> None:
        bars.never = self.mask if bars.never is None else bars.never | self.mask


class LengthLimit:
    """A hypothesis ends once it has T tokens."""

    def __init__(self, limits: np.ndarray) -> None:
        self._limits = limits
        self._least = int(limits.min())

    def bar(self, bars: Bars, sentences: np.ndarray, history: np.ndarray) -> None:
        if history.shape[1] >= self._least:
            bars.must_end = np.flatnonzero(self._limits[sentences] <= history.shape[1])


@dataclasses.dataclass(frozen=True)
class VisibleText:
    """No hypothesis ends, or uses up its T tokens, before it prints something."""

    blank: Sequence[int]  # tokens that print nothing
    limits: np.ndarray

    def bar(self, bars: Bars, sentences: np.ndarray, history: np.ndarray) -> None:
        if history.shape[1] and set(history[:, 0].tolist()).isdisjoint(self.blank):
            return
        rows = np.flatnonzero((history[:, :, None] == self.blank).any(2).all(1))
        bars.add(rows, END)
        for token in self.blank:
            bars.add(rows[self.limits[sentences[rows]] == history.shape[1] + 1], token)


class OwedSlots:
    """Each of a sentence's slots is written once, and no other. Some must keep their order.

    Barring the end while one is owed can make a search wander, so ending is only made dear. What is still
    owed then is put in afterwards.
    """

    _PRICE = 6.0  # in log-probability, for each

    def __init__(self, first: int, slots: Sequence[Mapping[int, bool]]) -> None:
        """`first` is the id of slot 0. Each sentence has its slots' numbers, and whether each is ordered."""
        numbers = range(1 + max(number for own in slots for number in own))
        self._ids = first + np.array(numbers)
        self._owed = np.array([[number in own for number in numbers] for own in slots])
        self._ordered = np.array([[own.get(number, False) for number in numbers] for own in slots])

    def bar(self, bars: Bars, sentences: np.ndarray, history: np.ndarray) -> None:
        owed = self._owed[sentences] & ~(history[:, None] == self._ids[:, None]).any(2)
        waiting = owed & self._ordered[sentences]
        rows, slots = np.nonzero(~owed | (waiting & (waiting.cumsum(1) > 1)))
        bars.add(rows, self._ids[slots])
        rows = np.flatnonzero(owed.any(1))
        bars.add(rows, END, -self._PRICE * owed[rows].sum(1))


@dataclasses.dataclass(frozen=True)
class NoLoops:
    """No run of tokens that begins a word comes twice in a row, and no other run three times."""

    begins_word: np.ndarray  # [tokens]
    longest: int = 24

    def bar(self, bars: Bars, sentences: np.ndarray, history: np.ndarray) -> None:
        length = history.shape[1]
        for size in range(1, min(self.longest, length, (length + 1) // 2) + 1):
            same = history[:, size:] == history[:, :-size]  # each token, against the one a run before
            twice = same[:, length + 1 - 2 * size :].all(1)  # if the next token is the same too
            thrice = same[:, length + 1 - 3 * size :].all(1) & (length + 1 >= 3 * size)
            rows = np.flatnonzero(thrice | (twice & self.begins_word[history[:, length + 1 - 2 * size]]))
            bars.add(rows, history[rows, -size])
