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
            np.concatenate(
                [
                    getattr(table, name)[: table.sources.searchsorted(np.int32(len(vocabulary)))]
                    for table in distinct
                ]
            )
            for name in ("sources", "targets", "counts")
        )
        self._always = np.zeros(size, bool)
        self._always[np.argsort(-np.bincount(targets, counts, size), kind="stable")[:_FREQUENT]] = True
        self._always[[*range(len(SPECIALS)), *vocabulary.blank]] = True

        order = slice(None) if len(distinct) == 1 else np.argsort(sources, kind="stable")
        self._entries = sources[order], targets[order], counts[order]
        # Every token brings itself, for names and slots. The rest of its row is filled when it is first met.
        self._brings = np.repeat(np.arange(size, dtype=np.int32)[:, None], _PER_TOKEN + 1, 1)
        self._met = np.zeros(size, bool)

    def _meet(self, tokens: np.ndarray) -> None:
        sources, targets, counts = self._entries
        new = np.fromiter(set(tokens[~self._met[tokens]].tolist()), sources.dtype)
        for token, start, end in zip(
            new, sources.searchsorted(new), sources.searchsorted(new + 1), strict=True
        ):
            likeliest = targets[start:end][np.argsort(-counts[start:end], kind="stable")]
            kept = likeliest[~self._always[likeliest]][:_PER_TOKEN]
            self._brings[token, : len(kept)] = kept
        self._met[new] = True

    def candidates(self, sources: Sequence[Ids], extra: Sequence[np.ndarray | None] = ()) -> np.ndarray:
        """[sentences, n]: each sentence's own tokens and any `extra` ones in order, then padding."""
        self._meet(ids := padded(sources))
        wanted = np.tile(self._always, (len(sources), 1))
        np.put_along_axis(wanted, self._brings[ids].reshape(len(sources), -1), True, 1)
        for row, more in enumerate(extra):
            if more is not None:
                wanted[row, more] = True
        rows, tokens = np.divmod(np.flatnonzero(wanted), wanted.shape[1])
        counts = np.bincount(rows)
        candidates = np.full((len(sources), counts.max() + -counts.max() % _ROUNDING), PAD)
        candidates[np.arange(candidates.shape[1]) < counts[:, None]] = tokens
        return candidates
