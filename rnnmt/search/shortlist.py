"""The lexical shortlist: the few hundred tokens that a sentence's translation is likely to need."""

from collections.abc import Sequence

import numpy as np

from rnnmt.model.folder import TOKEN_TABLE, StoredModel
from rnnmt.model.network import Ids, padded
from rnnmt.storage import load_arrays
from rnnmt.text.vocabulary import PAD, SPECIALS

_FREQUENT = 150  # tokens that every sentence gets
_PER_TOKEN = 30  # further tokens that each source token brings
_ROUNDING = 64  # outputs are computed this many at a time


class Shortlist:
    def __init__(self, models: Sequence[StoredModel]) -> None:
        """From each model's table of how often a source token was translated by a target token."""
        tables = [load_arrays(model.folder / TOKEN_TABLE)[0] for model in models]
        size, blank = len(models[0].codec.vocabulary), models[0].codec.vocabulary.blank
        distinct = {table["counts"].tobytes(): table for table in tables}.values()
        sources, targets, counts = (
            np.concatenate([table[name] for table in distinct]) for name in ("sources", "targets", "counts")
        )
        self._always = np.zeros(size, bool)
        self._always[np.argsort(-np.bincount(targets, counts, size), kind="stable")[:_FREQUENT]] = True
        self._always[[*range(len(SPECIALS)), *blank]] = True

        rare = np.flatnonzero(~self._always[targets])
        by_source_then_count = sources[rare] + 1 / (2.0 + counts[rare].astype(float))
        order = rare[np.argsort(by_source_then_count)]
        sources, targets = sources[order], targets[order]
        ranks = np.arange(len(order)) - np.searchsorted(sources, np.arange(size))[sources]
        kept = ranks < _PER_TOKEN
        # Every token also brings itself, for names.
        self._brings = np.repeat(np.arange(size, dtype=np.int32)[:, None], _PER_TOKEN + 1, 1)
        self._brings[sources[kept], ranks[kept]] = targets[kept]

    def candidates(self, sources: Sequence[Ids]) -> np.ndarray:
        """[sentences, n]: each sentence's own tokens in order, then padding."""
        wanted = np.tile(self._always, (len(sources), 1))
        np.put_along_axis(wanted, self._brings[padded(sources)].reshape(len(sources), -1), True, 1)
        rows, tokens = np.divmod(np.flatnonzero(wanted), wanted.shape[1])
        counts = np.bincount(rows)
        candidates = np.full((len(sources), counts.max() + -counts.max() % _ROUNDING), PAD)
        candidates[np.arange(candidates.shape[1]) < counts[:, None]] = tokens
        return candidates
