"""What a search is given, and what it returns."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rnnmt.search.backend import Bars
from rnnmt.search.constraints import Constraint, LengthLimit, VisibleText
from rnnmt.text.vocabulary import Ids

if TYPE_CHECKING:
    from rnnmt.search.trace import Trace


@dataclasses.dataclass
class Task:
    """A batch of sentences, and what they may become."""

    sources: Sequence[Ids]
    limits: np.ndarray  # [sentences]: T, which does not count the end token
    blank: Sequence[int]  # tokens that print nothing
    constraints: Sequence[Constraint]  # beside the two that every task has
    candidates: np.ndarray | None = None  # [sentences, n]: shortlists
    keys: Sequence[Sequence[int]] = ()  # they seed each sentence's samples
    trace: "Trace | None" = None  # for a single sentence
    spell: Callable[[Ids], str] = str  # tokens as text, for a search that compares texts

    def __post_init__(self) -> None:
        self._all: list[Constraint] = [
            LengthLimit(self.limits),
            VisibleText(self.blank, self.limits),
            *self.constraints,
        ]

    def bars(self, sentences: np.ndarray, history: np.ndarray) -> Bars:
        bars = Bars()
        for constraint in self._all:
            constraint.bar(bars, sentences, history)
        return bars


class Found(NamedTuple):
    tokens: tuple[int, ...]  # without the end token
    logprob: float  # with it
    score: float
    price: float = 0.0  # what the length reward took from `logprob` for `score`


class Outcome(NamedTuple):
    found: list[Found]  # the best first
    proven: bool | None = None
    trace: "Trace | None" = None


def ranked(found: list[Found]) -> list[Found]:
    return sorted(found, key=lambda one: -one.score)
