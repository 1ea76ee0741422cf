"""Fitting the length reward, so that the validation set's translations are as long as its references."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from rnnmt.config import Hardware, LengthReward
from rnnmt.config.translating import SearchOptions
from rnnmt.folder import StoredModel
from rnnmt.search.length import token_widths
from rnnmt.text.vocabulary import Ids
from rnnmt.training.schedule import deciding_figure
from rnnmt.training.validation import Validator
from rnnmt.translate.engine import Engine, Query

_AMOUNT = 0.5


def bound_for(total: float, lengths: np.ndarray, source_lengths: np.ndarray) -> float:
    """The ratio r at which max(length, r * source length) sums to `total`; 0 if the lengths reach it."""
    ratios = np.linspace(0, total / source_lengths.sum(), 200)
    sums = np.maximum(lengths, ratios[:, None] * source_lengths).sum(1)
    return float(ratios[np.searchsorted(sums[:-1], total)])


def fit_length_reward(folder: Path, validator: Validator, hardware: Hardware) -> LengthReward | None:
    """None if the stored model's translations are long enough, or score no better with a reward."""
    model = StoredModel(folder)
    engine, widths = (
        Engine([model], [1.0], hardware),
        token_widths(model.codec.vocabulary, model.config.slots),
    )
    size = len(model.codec.vocabulary)
    queries = [
        Query(source, (), {token - size: False for token in source if token >= size})
        for source in validator.sources
    ]

    def translated(reward: LengthReward | None) -> list[Ids]:
        engine.length_reward = reward
        return [
            each.found[0].tokens if each.found else () for each in engine.search(queries, SearchOptions())
        ]

    def lengths(sentences: Sequence[Ids]) -> np.ndarray:
        return np.array([widths[list(tokens)].sum() for tokens in sentences])

    before, wanted, given = translated(None), lengths(validator.targets).sum(), lengths(validator.sources)
    old = validator.scores(before)
    figure = deciding_figure("auto", old)
    # A weak model stops far earlier on unlike text, so it gets the references' whole ratio.
    ratio = bound_for(wanted, lengths(before), given) if figure == "bleu" else wanted / given.sum()
    reward = LengthReward(round(float(ratio), 3), _AMOUNT)
    return reward if ratio and validator.scores(translated(reward))[figure] > old[figure] else None
