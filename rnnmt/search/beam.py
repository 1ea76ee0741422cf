"""Beam search over a batch of sentences. A beam of one is greedy search."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from rnnmt.config import SearchOptions
from rnnmt.model.network import Ids
from rnnmt.search.space import Found, Space
from rnnmt.search.stepper import Stepper
from rnnmt.search.trace import Trace
from rnnmt.text.vocabulary import END, START

_IDLE_SHARE = 0.2  # dropping stopped sentences copies the others' sources, so it waits for this many


class _Finished(NamedTuple):
    """The hypotheses that ended at one step."""

    sentences: np.ndarray  # [n]
    logprobs: np.ndarray  # [n]
    tokens: np.ndarray  # [n, length]


def beam_search(
    stepper: Stepper,
    sources: Sequence[Ids],
    space: Space,
    options: SearchOptions,
    trace: Trace | None = None,
) -> list[list[Found]]:
    """For each source its finished hypotheses, the best first."""
    stop_after = options.stop_after or options.beam
    position = stepper.start(sources, space.candidates)
    sentences: np.ndarray = np.arange(len(sources))  # those still in the batch
    ended: np.ndarray = np.zeros(len(sources), int)
    history = np.full((len(sources), 1, 1), START)  # [sentences, hypotheses, 1 + length]
    totals: np.ndarray = np.zeros((len(sources), 1), np.float32)  # minus infinity at an empty place
    has_text = np.zeros((len(sources), 1), bool)
    finished: list[_Finished] = []

    for length in range(space.limits.max() + 1):
        logprobs, position = position.advance(history[:, :, -1].copy())
        space.bar(logprobs, length, has_text)
        count, width, candidates = logprobs.shape
        extended = logprobs.add_(torch.from_numpy(totals).to(logprobs.device)[:, :, None]).flatten(1)
        best = extended.topk(min(options.beam, width * candidates))
        totals = best.values.cpu().numpy()
        parents, columns = np.divmod(best.indices.cpu().numpy(), candidates)
        tokens = space.tokens(columns)
        rows = parents + width * np.arange(count)[:, None]
        history = np.concatenate([history.reshape(count * width, -1)[rows], tokens[:, :, None]], 2)
        has_text = has_text.ravel()[rows] | space.visible(tokens)

        ending = (tokens == END) & (totals > -np.inf)
        if trace:
            trace.beam_step(history[0, :, 1:], totals[0], ending[0])
        if ending.any():
            finished.append(
                _Finished(sentences[ending.nonzero()[0]], totals[ending], history[ending][:, 1:-1])
            )
            ended += ending.sum(1)
            totals[ending | (ended >= stop_after)[:, None]] = -np.inf

        live = np.flatnonzero(totals.max(1) > -np.inf)
        if not len(live):
            break
        if len(live) > (1 - _IDLE_SHARE) * count:
            position = position.select(rows.ravel()) if options.beam > 1 else position
        else:
            position, space = position.select(rows[live].ravel(), live), space.select(live)
            sentences, ended, history, totals, has_text = (
                part[live] for part in (sentences, ended, history, totals, has_text)
            )
    if trace:
        trace.beam_stop(int(ended[0]), stop_after, at_limit=length == space.limits[0], length=length)
    return _ranked(finished, len(sources), options)


def _ranked(finished: list[_Finished], count: int, options: SearchOptions) -> list[list[Found]]:
    found: list[list[Found]] = [[] for _ in range(count)]
    for sentences, logprobs, tokens in finished:
        for sentence, logprob, row in zip(
            sentences.tolist(), logprobs.tolist(), tokens.tolist(), strict=True
        ):
            found[sentence].append(Found(tuple(row), logprob, options.rank(logprob, len(row))))
    return [sorted(each, key=lambda one: -one.score) for each in found]
