"""An ensemble is a stepper made of steppers. Its log-probability is their weighted mean."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from rnnmt.model.network import Ids
from rnnmt.search.stepper import Position, Stepper


@dataclasses.dataclass(frozen=True)
class EnsemblePosition:
    members: Sequence[Position]
    weights: Sequence[float]

    def advance(self, tokens: np.ndarray) -> tuple[Tensor, "EnsemblePosition"]:
        logprobs, members = zip(*(member.advance(tokens) for member in self.members), strict=True)
        weighted = [weight * each for weight, each in zip(self.weights, logprobs, strict=True) if weight]
        return torch.stack(weighted).sum(0), EnsemblePosition(members, self.weights)

    def select(self, rows: np.ndarray, sentences: np.ndarray | None = None) -> "EnsemblePosition":
        return EnsemblePosition([member.select(rows, sentences) for member in self.members], self.weights)


@dataclasses.dataclass(frozen=True)
class Ensemble:
    members: Sequence[Stepper]
    weights: Sequence[float]  # they sum to 1

    def start(self, sources: Sequence[Ids], candidates: np.ndarray | None) -> EnsemblePosition:
        return EnsemblePosition([member.start(sources, candidates) for member in self.members], self.weights)
