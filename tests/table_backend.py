"""A backend that is only a table of probabilities."""

import numpy as np

from rnnmt.search.backend import Backend, State
from rnnmt.text.vocabulary import END, START

SIZE = 7


class Table(Backend, State):
    """It is its own state: each source and prefix has a random distribution."""

    def __init__(self, seed, rows=(), candidates=None, shape=None):
        self.seed, self.rows, self.candidates, self.shape = seed, rows, candidates, shape

    def after(self, history):
        random = np.random.default_rng([self.seed, len(history), *history])
        return np.log(random.dirichlet([0.6] * SIZE) + 1e-9)

    def score(self, source, tokens):
        return sum(self.after((*source, START, *tokens[:n]))[token] for n, token in enumerate((*tokens, END)))

    def start(self, sources, candidates):
        return Table(self.seed, tuple(map(tuple, sources)), candidates)

    def advance(self, tokens):
        rows = tuple((*row, token) for row, token in zip(self.rows, tokens.ravel().tolist(), strict=True))
        return Table(self.seed, rows, self.candidates, tokens.shape)

    def select(self, rows, sentences=None):
        candidates = (
            self.candidates if sentences is None or self.candidates is None else self.candidates[sentences]
        )
        return Table(self.seed, tuple(self.rows[row] for row in rows), candidates)

    def logprobs(self):
        every = np.array([self.after(row) for row in self.rows], np.float32).reshape(*self.shape, SIZE)
        if self.candidates is None:
            return every
        own = np.where(
            self.candidates[:, None] > 0, np.take_along_axis(every, self.candidates[:, None], 2), -np.inf
        )
        return own - np.log(np.exp(own).sum(2, keepdims=True))
