"""Ancestral sampling."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from rnnmt.config import SearchOptions
from rnnmt.model.network import Ids
from rnnmt.search.space import Found, Space
from rnnmt.search.stepper import Stepper
from rnnmt.search.trace import Trace
from rnnmt.text.vocabulary import END, START


def sample(
    stepper: Stepper,
    sources: Sequence[Ids],
    space: Space,
    options: SearchOptions,
    keys: Sequence[Sequence[int]],
    trace: Trace | None = None,
) -> list[Found]:
    """One draw for each source, decided by the seed and its key alone. Scores are the model's own."""
    chances = np.stack(
        [np.random.default_rng([options.seed, *key]).random(space.limits.max() + 1) for key in keys]
    )
    position = stepper.start(sources, space.candidates)
    sentences = np.arange(len(sources))
    history = np.full((len(sources), 1), START)
    totals = np.zeros(len(sources), np.float32)
    found = {}
    while len(sentences):
        length = history.shape[1] - 1
        logprobs, position = position.advance(history[:, -1:].copy())
        space.bar(logprobs, length, space.has_text(history[:, None, 1:]))
        logprobs = logprobs[:, 0].cpu()
        columns = _draw(logprobs, chances[sentences, length], options)
        totals += logprobs.gather(1, columns)[:, 0].numpy()
        history = np.column_stack([history, space.tokens(columns.numpy())])

        ending = history[:, -1] == END
        if trace:
            trace.beam_step(history[:, 1:], totals, ending)
        for row in np.flatnonzero(ending):
            total = float(totals[row])
            found[sentences[row]] = Found(
                tuple(history[row, 1:-1].tolist()), total, options.rank(total, length)
            )
        if ending.any():
            live = np.flatnonzero(~ending)
            position, space = position.select(live, live), space.select(live)
            sentences, history, totals = sentences[live], history[live], totals[live]
    if trace:
        trace.sample_stop()
    return [found[sentence] for sentence in range(len(sources))]


def _draw(logprobs: Tensor, chances: np.ndarray, options: SearchOptions) -> Tensor:
    """For each row the column at which the cumulative probability passes its chance."""
    weights = ((logprobs - logprobs.amax(1, keepdim=True)).double() / options.temperature).exp()
    if options.top_k and options.top_k < logprobs.shape[1]:
        best = logprobs.topk(options.top_k).indices
        weights = torch.zeros_like(weights).scatter_(1, best, weights.gather(1, best))
    cumulative = weights.cumsum(1)
    return torch.searchsorted(cumulative, torch.from_numpy(chances)[:, None] * cumulative[:, -1:], right=True)
