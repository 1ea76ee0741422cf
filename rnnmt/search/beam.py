"""Beam search over a batch of sentences. A beam of one is greedy search."""

import numpy as np

from rnnmt.config.translating import SearchOptions
from rnnmt.search.backend import Backend
from rnnmt.search.task import Found, Outcome, Task, ranked
from rnnmt.text.vocabulary import END, START


def beam_search(backend: Backend, task: Task, options: SearchOptions) -> list[Outcome]:
    count, trace = len(task.sources), task.trace
    stop_after = options.stop_after or options.beam
    finished: list[list[Found]] = [[] for _ in range(count)]
    state = backend.start(task.sources, task.candidates)
    sentences: np.ndarray = np.arange(count)  # those still in the batch
    tokens: np.ndarray = np.full((count, 1), START)  # [sentences, hypotheses]: the last of each
    totals: np.ndarray = np.zeros((count, 1), np.float32)  # minus infinity at an empty place
    history: np.ndarray = np.zeros((count, 0), int)  # [rows, length]

    for length in range(task.limits.max() + 1):
        state = state.advance(tokens)
        bars = task.bars(sentences.repeat(tokens.shape[1]), history)
        rows, tokens, totals = state.best(totals, bars, options.beam)
        history = np.concatenate([history[rows.ravel()], tokens.reshape(-1, 1)], 1)

        ending = (tokens == END) & (totals > -np.inf)
        if trace:
            trace.beam_step(history, totals[0], ending[0])
        if ending.any():
            places, hypotheses = ending.nonzero()[0].tolist(), history[ending.ravel(), :-1].tolist()
            for place, logprob, own in zip(places, totals[ending].tolist(), hypotheses, strict=True):
                found = finished[sentences[place]]
                found.append(Found(tuple(own), logprob, options.rank(logprob, length)))
                if len(found) == stop_after:
                    totals[place] = -np.inf
            totals[ending] = -np.inf

        live = (totals.max(1) > -np.inf).nonzero()[0]
        if not len(live):
            break
        if len(live) == len(sentences):
            state = state.select(rows.ravel())
        else:
            state = state.select(rows[live].ravel(), live)
            history = history.reshape(*tokens.shape, -1)[live].reshape(-1, length + 1)
            sentences, tokens, totals = sentences[live], tokens[live], totals[live]
    if trace:
        trace.beam_stop(len(finished[0]), stop_after, at_limit=length == task.limits[0], length=length)
    return [Outcome(ranked(found), None, trace) for found in finished]
