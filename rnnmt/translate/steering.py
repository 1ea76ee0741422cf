"""How near matches help a translation, without taking its place.

The sentence is searched again, with rewards for the parts of the matches' translations that fit it. Of all
that was found, the one that agrees most, by chrF, with both the matches and the model's own attempts wins.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import fastchrf
import numpy as np

from rnnmt.config.translating import SearchOptions
from rnnmt.results import Match
from rnnmt.search.hints import Hint
from rnnmt.search.task import Found, Outcome
from rnnmt.text.vocabulary import START, UNKNOWN, Ids
from rnnmt.translate.engine import Engine, Query
from rnnmt.translate.protect import Protector
from rnnmt.translate.segments import Segmenter, Sentence

_REWARDS = (1.5, 5.0)  # for an n-gram of a perfect match, in log-probability; there is a search for each
_VOTES = 4.0  # of a perfect match, against one for the model; further matches have half
_TABLE_FLOOR = 0.02
_LONGEST = 300  # tokens of a match


class _Example(NamedTuple):
    target: Ids
    fits: np.ndarray  # for each of its tokens, how far the sentence has what that translates
    similarity: float


class Steering:
    def __init__(self, engine: Engine, protector: Protector, segmenter: Segmenter) -> None:
        self._engine = engine
        self._protector = protector
        self._segmenter = segmenter

    def improve(
        self, jobs: Sequence[tuple[Sentence, Query, Outcome, Sequence[Match]]], options: SearchOptions
    ) -> list[Outcome]:
        """Each job is a sentence with its query, the model's own outcome, and its line's matches."""
        examples = [
            [one for match in matches if (one := self._example(sentence, match))]
            for sentence, _, _, matches in jobs
        ]
        searches = [
            self._engine.search(
                [job[1]._replace(hint=_hint(own, reward)) for job, own in zip(jobs, examples, strict=True)],
                options,
            )
            for reward in _REWARDS
        ]
        return [
            Outcome(
                self._ranked([one for each in (*steered, job[2]) for one in each.found], job[2].found, own)
            )
            for job, own, *steered in zip(jobs, examples, *searches, strict=True)
        ]

    def _example(self, sentence: Sentence, match: Match) -> _Example | None:
        source, target, _ = self._segmenter.encode_pair(match.source, match.target, self._protector)
        if not source or not target or max(len(source), len(target)) > _LONGEST:
            return None
        codec, own = self._engine.codec, sentence.text.lower()
        pieces = (piece.lstrip("▁").lower() for piece in codec.tokens(source, [""] * self._engine.slots))
        shared = [
            token in sentence.ids or (len(piece) > 2 and piece in own)
            for token, piece in zip(source, pieces, strict=True)
        ]
        here, there = (np.linspace(0, 1, len(side)) for side in (source, target))
        links = np.exp(-2 * np.abs(there[:, None] - here))
        if table := self._engine.models[0].token_table:
            links *= table.chances(source, target) + _TABLE_FLOOR
        fits = links @ shared / links.sum(1) * (np.array(target) != UNKNOWN)
        return _Example(target, fits, match.similarity)

    def _ranked(self, found: list[Found], own: list[Found], examples: list[_Example]) -> list[Found]:
        found = list({one.tokens: one for one in found}.values())
        voters = [*(one.tokens for one in own), *(one.target for one in examples)]
        votes = [1 / len(own)] * len(own) + [
            _VOTES * one.similarity**3 * one.fits.mean() * (0.5 if n else 1) for n, one in enumerate(examples)
        ]
        decode = self._engine.codec.vocabulary.decode
        scores = fastchrf.pairwise_chrf([[decode(one.tokens) for one in found]], [list(map(decode, voters))])
        agreement = np.dot(scores[0], votes)
        return [found[index] for index in np.argsort(-agreement, kind="stable")]


def _hint(examples: Sequence[_Example], reward: float) -> Hint | None:
    parts = []
    for target, fits, similarity in examples:
        counts = Counter(target)
        rewards = reward * similarity * np.array([0, *fits])
        parts.append(([START, *target], rewards, [0, *(counts[token] for token in target)]))
    return Hint(*map(np.concatenate, zip(*parts, strict=True))) if parts else None
