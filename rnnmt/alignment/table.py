"""The lexical table: how often each source item was translated by each target item, estimated by EM.

Items are tokens for the shortlist and word stems for the aligner. Item 0 is padding.
"""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rnnmt.alignment.posteriors import FIRST_JUMPS, Evidence, hidden_markov, model_one

_BLOCK_CELLS = 200_000
_SMOOTHING = 1e-3  # counts that every item spreads over all its unseen partners

Sentences = Sequence[tuple[np.ndarray, np.ndarray]]


def pair_keys(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return sources.astype(np.int64) << 32 | targets


@dataclasses.dataclass(frozen=True)
class Table:
    sources: np.ndarray  # [entries], sorted
    targets: np.ndarray  # [entries], sorted within a source
    counts: np.ndarray  # [entries]
    frequencies: np.ndarray  # [side, items]: how often each item occurred, as source and as target
    jumps: np.ndarray  # [direction, distances]

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray]) -> "Table":
        return cls(**{field.name: arrays[field.name] for field in dataclasses.fields(cls)})

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @functools.cached_property
    def _keys(self) -> np.ndarray:
        return pair_keys(self.sources, self.targets)

    @functools.cached_property
    def _totals(self) -> np.ndarray:
        """[side, items]: how often each item was linked."""
        items = self.frequencies.shape[1]
        return np.stack([np.bincount(side, self.counts, items) for side in (self.sources, self.targets)])

    @functools.cached_property
    def _shares(self) -> np.ndarray:
        return (self.frequencies + 1) / (self.frequencies + 1).sum(1, keepdims=True)

    def lookup(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Counts [pairs, target, source] for padded sentences."""
        keys = pair_keys(sources[:, None], targets[:, :, None])
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self.counts[places], 0)

    def evidence(self, counts: np.ndarray, given: np.ndarray, explained: np.ndarray, side: int) -> Evidence:
        """Turn `counts` [pairs, explained, given] into probabilities. `side` is 0 if the source is given."""
        scale = ((given > 0) / (self._totals[side, given] + _SMOOTHING)).astype(np.float32)
        unlinked = self._shares[1 - side, explained].astype(np.float32)
        linked = counts + _SMOOTHING * unlinked[:, :, None]
        linked *= scale[:, None]
        linked[explained == 0] = 0
        return Evidence(linked, unlinked, (explained > 0).sum(1), (given > 0).sum(1))

    def chances(self, source: Sequence[int], target: Sequence[int]) -> np.ndarray:
        """[target, source]: the probability of each target item of one pair, given each source item."""
        given, explained = np.array([source]), np.array([target])
        return self.evidence(self.lookup(given, explained), given, explained, 0).linked[0]

    def without_rare_entries(self, least: float) -> "Table":
        kept = self.counts >= min(least, self.counts.max())
        return dataclasses.replace(
            self, sources=self.sources[kept], targets=self.targets[kept], counts=self.counts[kept]
        )

    def with_copies(self, items: int, count: float) -> "Table":
        """With further items, each of which was translated by itself `count` times."""
        ids = np.arange(items, dtype=np.int32) + self.frequencies.shape[1]
        counts = np.full(items, count, np.float32)
        columns = map(np.append, (self.sources, self.targets, self.counts), (ids, ids, counts))
        return Table(
            next(columns),
            next(columns),
            next(columns),
            np.hstack([self.frequencies, [counts] * 2]),
            self.jumps,
        )

    def plus(self, later: "Table") -> "Table":
        """Both tables' counts. `later` may know further items."""
        keys, places = np.unique(np.concatenate([self._keys, later._keys]), return_inverse=True)
        counts = np.bincount(places, np.concatenate([self.counts, later.counts])).astype(np.float32)
        frequencies = later.frequencies.copy()
        frequencies[:, : self.frequencies.shape[1]] += self.frequencies
        return Table(*_split_keys(keys), counts, frequencies, self.jumps + later.jumps)


def _split_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


class _Block(NamedTuple):
    """Pairs of similar lengths."""

    sources: np.ndarray  # [pairs, source]
    targets: np.ndarray  # [pairs, target]
    entries: np.ndarray  # the table's entries that occur here
    cells: np.ndarray  # [pairs, target, source]: indices into `entries`


def _padded_blocks(sentences: Sentences) -> Iterator[list[np.ndarray]]:
    waiting = sorted(sentences, key=lambda pair: (len(pair[0]) // 3, len(pair[1])))
    start = widest = longest = 0
    for end, (source, target) in enumerate(waiting, 1):
        widest, longest = max(widest, len(source)), max(longest, len(target))
        last = end == len(waiting) or len(waiting[end][0]) // 3 != len(source) // 3
        if last or (end - start) * widest * longest > _BLOCK_CELLS:
            sides = [np.zeros((end - start, width), np.int32) for width in (widest, longest)]
            for row, pair in enumerate(waiting[start:end]):
                sides[0][row, : len(pair[0])], sides[1][row, : len(pair[1])] = pair
            yield sides
            start, widest, longest = end, 0, 0


def _distinct(keys: np.ndarray) -> np.ndarray:
    keys.sort()
    return keys[np.append(True, keys[1:] != keys[:-1])]


def _index(sentences: Sentences, items: int) -> tuple[Table, list[_Block]]:
    """A table of all items that meet in a pair, counted as equally good partners."""
    padded = list(_padded_blocks(sentences))
    keys = np.zeros(0, np.int64)
    for start in range(0, len(padded), 32):
        met = [
            pair_keys(sources[:, None], targets[:, :, None]).ravel()
            for sources, targets in padded[start : start + 32]
        ]
        keys = _distinct(np.concatenate([keys, *met]))
    blocks = []
    frequencies = np.zeros((2, items), np.float32)
    for sources, targets in padded:
        own, cells = np.unique(pair_keys(sources[:, None], targets[:, :, None]), return_inverse=True)
        entries = np.searchsorted(keys, own).astype(np.int32)
        blocks.append(_Block(sources, targets, entries, cells.astype(np.min_scalar_type(len(own)))))
        frequencies += [np.bincount(side[side > 0], minlength=items) for side in (sources, targets)]
    counts = np.zeros(len(keys), np.float32)
    for block in blocks:
        real = (block.sources > 0)[:, None] & (block.targets > 0)[:, :, None]
        counts[block.entries] += np.bincount(block.cells[real], minlength=len(block.entries))
    return Table(*_split_keys(keys), counts, frequencies, np.stack([FIRST_JUMPS] * 2)), blocks


def learn(sentences: Sentences, items: int, plain_rounds: int, jump_rounds: int, agree: bool) -> Table:
    """With `agree`, a link counts by the product of both directions' posteriors (Liang et al. 2006)."""
    table, blocks = _index(sentences, items)
    for number in range(plain_rounds + jump_rounds):
        counts, jumps = np.zeros_like(table.counts), table.jumps / table.jumps.sum()
        for sources, targets, entries, cells in blocks:
            known = table.counts[entries][cells]
            directions = [table.evidence(known, sources, targets, 0)]
            directions += [table.evidence(known.mT, targets, sources, 1)] if agree else []
            posteriors = []
            for side, evidence in enumerate(directions):
                if number < plain_rounds:
                    posteriors.append(model_one(evidence))
                else:
                    posterior, made = hidden_markov(evidence, table.jumps[side])
                    posteriors.append(posterior)
                    jumps[side] += made
            links = posteriors[0] * posteriors[1].mT if agree else posteriors[0]
            counts[entries] += np.bincount(cells.ravel(), links.ravel(), len(entries))
        table = dataclasses.replace(table, counts=counts, jumps=jumps)
    return table
