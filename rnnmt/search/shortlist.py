"""The lexical shortlist: the few hundred tokens that a sentence's translation is likely to need."""

from collections.abc import Sequence

import numpy as np

from rnnmt.alignment.table import Table
from rnnmt.data.batches import padded
from rnnmt.text.vocabulary import PAD, SPECIALS, Ids, Vocabulary

_FREQUENT = 150  # tokens that every sentence gets
_PER_TOKEN = 30  # further tokens that each source token brings
_ROUNDING = 64  # outputs are computed this many at a time


class Shortlist:
    def __init__(self, tables: Sequence[Table], vocabulary: Vocabulary) -> None:
        """From each model's table of how often a source token was translated by a target token."""
        size = min(table.frequencies.shape[1] for table in tables)  # without the slots that only some have
        distinct = {table.counts.tobytes(): table for table in tables}.values()
        sources, targets, counts = (
            np.concatenate([getattr(table, name)[table.sources < len(vocabulary)] for table in distinct])
            for name in ("sources", "targets", "counts")
        )
        self._always = np.zeros(size, bool)
        self._always[np.argsort(-np.bincount(targets, counts, size), kind="stable")[:_FREQUENT]] = True
        self._always[[*range(len(SPECIALS)), *vocabulary.blank]] = True

        rare = np.flatnonzero(~self._always[targets])
        by_source_then_count = sources[rare] + 1 / (2.0 + counts[rare].astype(float))
        order = rare[np.argsort(by_source_then_count)]
        sources, targets = sources[order], targets[order]
        ranks = np.arange(len(order)) - np.searchsorted(sources, np.arange(size))[sources]
        kept = ranks < _PER_TOKEN
        # Every token also brings itself, for names and slots.
        self._brings = np.repeat(np.arange(size, dtype=np.int32)[:, None], _PER_TOKEN + 1, 1)
        self._brings[sources[kept], ranks[kept]] = targets[kept]

    def candidates(self, sources: Sequence[Ids], extra: Sequence[np.ndarray | None] = ()) -> np.ndarray:
        """[sentences, n]: each sentence's own tokens and any `extra` ones in order, then padding."""
        wanted = np.tile(self._always, (len(sources), 1))
        np.put_along_axis(wanted, self._brings[padded(sources)].reshape(len(sources), -1), True, 1)
        for row, more in enumerate(extra):
            if more is not None:
                wanted[row, more] = True
        rows, tokens = np.divmod(np.flatnonzero(wanted), wanted.shape[1])
        counts = np.bincount(rows)
        candidates = np.full((len(sources), counts.max() + -counts.max() % _ROUNDING), PAD)
        candidates[np.arange(candidates.shape[1]) < counts[:, None]] = tokens
        return candidates
