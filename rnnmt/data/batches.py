"""Batches of nearly equal lengths, in an order that depends only on the seed and the epoch."""

from collections.abc import Iterable, Iterator, Sequence, Sized

import numpy as np

from rnnmt.text.vocabulary import END, PAD, START, Ids


def epoch_batches(lengths: np.ndarray, batch_tokens: int, seed: int, epoch: int) -> list[np.ndarray]:
    """One pass over pairs of the given [source, target] `lengths`, as arrays of their indices.

    Every epoch has the same number of batches. A batch has at most `batch_tokens` target positions,
    padding and end tokens included, or is a single pair.
    """
    random = np.random.default_rng([seed, epoch])
    order = random.permutation(len(lengths)).astype(np.int32)
    # Pairs are sorted by their longer side first, so that neither side has much padding.
    source, target = lengths[order].T
    longer = np.maximum(source, target)
    order = order[np.lexsort((source, np.where(longer % 2, target, ~target), longer))]
    widths = lengths[order, 1] + 1
    batches = []
    start = 0
    while start < len(order):
        ahead = np.maximum.accumulate(widths[start : start + batch_tokens])
        rows = max(1, int(np.sum(ahead * np.arange(1, len(ahead) + 1) <= batch_tokens)))
        batches.append(order[start : start + rows])
        start += rows
    return [batches[index] for index in random.permutation(len(batches))]


def longer_sides(pairs: Iterable[Iterable[Sized]]) -> list[int]:
    return [max(map(len, pair)) for pair in pairs]


def by_length(lengths: Sequence[int], most_rows: int, most_tokens: int) -> Iterator[list[int]]:
    """Indices of sentences in batches of similar length, the longest first."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        rows = max(1, min(most_rows, most_tokens // (lengths[order[start]] + 1)))
        yield order[start : start + rows]
        start += rows


def padded(sentences: Sequence[Ids]) -> np.ndarray:
    """[sentences, longest + 1]: each sentence, its end token, then padding."""
    rows = np.full((len(sentences), max(map(len, sentences)) + 1), PAD, np.int64)
    for row, sentence in zip(rows, sentences, strict=True):
        row[: len(sentence)] = sentence
        row[len(sentence)] = END
    return rows


def shifted(target: np.ndarray) -> np.ndarray:
    """The decoder's inputs for a `padded` target: the start token, then all but the last."""
    return np.concatenate([np.full_like(target[:, :1], START), target[:, :-1]], 1)
