"""The one space of hypotheses that all searches share, and what they find in it."""

import dataclasses
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from rnnmt.config import MAX_TOKENS
from rnnmt.text.vocabulary import END


class Found(NamedTuple):
    tokens: tuple[int, ...]  # without the end token
    logprob: float  # with it
    score: float


def default_limit(source_length: int, length_ratio: float) -> int:
    """T: twice the length to be expected, and ten more."""
    return min(MAX_TOKENS, math.ceil(2 * max(1.0, length_ratio) * source_length) + 10)


@dataclasses.dataclass(frozen=True)
class Space:
    """What a batch of sentences may become. Log-probabilities have a column for each candidate token."""

    barred: Sequence[int]  # special tokens that are never chosen
    blank: Sequence[int]  # tokens that print nothing
    limits: np.ndarray  # [sentences]: T, which does not count the end token
    candidates: np.ndarray | None = None  # [sentences, n]: shortlists, which begin with the special tokens

    def select(self, sentences: np.ndarray) -> "Space":
        candidates = None if self.candidates is None else self.candidates[sentences]
        return Space(self.barred, self.blank, self.limits[sentences], candidates)

    def tokens(self, columns: np.ndarray) -> np.ndarray:
        """The token ids of `columns` [sentences, any]."""
        return columns if self.candidates is None else np.take_along_axis(self.candidates, columns, 1)

    def visible(self, tokens: np.ndarray) -> np.ndarray:
        shown = np.ones(tokens.shape, bool)
        for blank in self.blank:
            shown &= tokens != blank
        return shown

    def has_text(self, hypotheses: np.ndarray) -> np.ndarray:
        return self.visible(hypotheses).sum(-1) > 0

    def bar(self, logprobs: Tensor, length: int, has_text: np.ndarray) -> None:
        """Rule out, in place, what may not follow hypotheses of `length` tokens. Nothing is renormalised."""

        def where(mask: np.ndarray) -> Tensor:
            return torch.from_numpy(mask).to(logprobs.device)

        for token in self.barred:
            logprobs[:, :, token] = -math.inf
        if not has_text.all():
            logprobs[:, :, END].masked_fill_(where(~has_text), -math.inf)
            last_chance = ~has_text & (self.limits == length + 1)[:, None]
            if last_chance.any():
                tokens = np.arange(logprobs.shape[2])[None] if self.candidates is None else self.candidates
                logprobs.masked_fill_(
                    where(last_chance[:, :, None] & ~self.visible(tokens)[:, None]), -math.inf
                )
        must_end = self.limits <= length
        if must_end.any():
            others = np.arange(logprobs.shape[2]) != END
            logprobs.masked_fill_(where(must_end[:, None, None] & others), -math.inf)
