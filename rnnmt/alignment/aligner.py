"""From one model's attention to links between white-space words."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rnnmt.alignment.lexicon import THRESHOLD, Lexicon
from rnnmt.alignment.links import Link
from rnnmt.errors import RnnmtError
from rnnmt.model.folder import WORD_TABLE, StoredModel
from rnnmt.text.codec import WordTokens


class Reading(NamedTuple):
    """A model's attention to one pair."""

    source: WordTokens
    target: WordTokens
    attention: np.ndarray  # [target tokens + 1, source tokens + 1], end tokens included

    def by_word(self) -> np.ndarray:
        """[target words, source words]: summed over a source word's tokens, averaged over a target word's."""
        sources, targets = (
            np.eye(len(side.words), dtype=np.float32)[side.word_of] for side in (self.source, self.target)
        )
        return (targets / np.maximum(1, targets.sum(0))).T @ self.attention[:-1, :-1] @ sources


class Aligner:
    def __init__(self, stored: StoredModel) -> None:
        if stored.config.attention == "none":
            raise RnnmtError(
                f"{stored.folder} has no attention, so nothing in it says which source word a target word"
                " came from: align with a model of the default, rnnsearch or luong preset"
            )
        self._stored = stored
        config = stored.config
        self._one_head = config.heads == 1 or stored.learning.guidance > 0
        head = "head 1" if self._one_head else f"mean of heads 1-{config.heads}"
        self.view = f"layer {config.decoder_layers}, {head}"

    def read(self, source: WordTokens, target: WordTokens, heads: np.ndarray) -> Reading:
        return Reading(source, target, heads[0] if self._one_head else heads.mean(0))

    @functools.cached_property
    def _lexicon(self) -> Lexicon:
        if not self._stored.has(WORD_TABLE):
            raise RnnmtError(
                f"{self._stored.folder} has no {WORD_TABLE}: restore it, or use --method attention"
            )
        return Lexicon.load(self._stored.folder / WORD_TABLE)

    def links(self, reading: Reading, method: str, reverse: Reading | None = None) -> set[Link]:
        """With `reverse`, the best method's prior is both models' attention."""
        if not (reading.source.ids and reading.target.ids):
            return set()
        attention = reading.by_word()
        if method == "attention":
            return {(int(row.argmax()), target) for target, row in enumerate(attention) if row.any()}
        if reverse:
            attention = (attention + reverse.by_word().T) / 2
        strengths = self._lexicon.link_strengths(reading.source.words, reading.target.words, attention)
        return {(source, target) for target, source in np.argwhere(strengths > THRESHOLD).tolist()}


def flipped(links: Sequence[Link] | set[Link]) -> set[Link]:
    return {(second, first) for first, second in links}
