"""Which source position explains each target position: IBM Model 1, or an HMM that prefers short jumps.

Arrays are [pairs, target, source]. The other direction is the same code on transposed arrays.
"""

from typing import NamedTuple

import numpy as np

LONGEST_JUMP = 8  # longer ones share the two outer entries of a table of jumps
FIRST_JUMPS = 0.6 ** np.abs(np.arange(-LONGEST_JUMP, LONGEST_JUMP + 1) - 1)

_UNLINKED = 0.2  # the prior probability that no source position explains a target position
_TENSION = 3.0
_TAIL = 8  # the number of distances that an outer entry is taken to stand for


class Evidence(NamedTuple):
    linked: np.ndarray  # [pairs, target, source]: p(target | source), 0 at padding
    unlinked: np.ndarray  # [pairs, target]: p(target | no source), above 0 everywhere
    target_lengths: np.ndarray  # [pairs]
    source_lengths: np.ndarray  # [pairs]


def _places(lengths: np.ndarray, width: int) -> np.ndarray:
    """The middle of each position as a share of its sentence; padding is beyond 1."""
    return ((np.arange(width) + 0.5) / lengths[:, None]).astype(np.float32)


def model_one(evidence: Evidence) -> np.ndarray:
    """Positions are independent, and those near the diagonal are likelier (Dyer et al. 2013)."""
    _, targets, sources = evidence.linked.shape
    target, source = _places(evidence.target_lengths, targets), _places(evidence.source_lengths, sources)
    prior = np.exp(-_TENSION * np.abs(np.minimum(target, 1)[:, :, None] - source[:, None]))
    null = evidence.unlinked[:, :, None] * (prior @ (source < 1)[:, :, None].astype(np.float32))
    joint = prior * evidence.linked
    return joint / (joint.sum(2, keepdims=True) + null * (_UNLINKED / (1 - _UNLINKED)))


def hidden_markov(evidence: Evidence, jumps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Forward-backward (Vogel et al. 1996). Returns the posteriors and the expected table of jumps.

    An unlinked target position leaves the source position where it was.
    """
    pairs, targets, sources = evidence.linked.shape
    distances = np.arange(sources) - np.arange(-1, sources)[:, None]  # from before the sentence, too
    kinds = distances.clip(-LONGEST_JUMP, LONGEST_JUMP) + LONGEST_JUMP
    moves = (jumps / jumps.sum() + 1e-4).astype(np.float32)[kinds]
    real = (_places(evidence.source_lengths, sources) < 1).astype(np.float32)
    leaving = (1 - _UNLINKED) / (real @ moves.T)  # [pairs, 1 + source]
    linked, staying = evidence.linked.transpose(1, 0, 2), _UNLINKED * evidence.unlinked.T[:, :, None]

    departures = np.empty((targets, pairs, sources + 1), np.float32)
    arrivals = np.empty((targets, pairs, sources), np.float32)
    scales = np.empty((targets, pairs, 1), np.float32)
    forward = np.eye(1, sources + 1, dtype=np.float32).repeat(pairs, 0)
    for i in range(targets):
        departures[i] = forward * leaving
        arrivals[i] = departures[i] @ moves
        forward = forward * staying[i]
        forward[:, 1:] += arrivals[i] * linked[i]
        scales[i] = forward.sum(1, keepdims=True)
        forward /= scales[i]

    onward = np.empty_like(arrivals)
    backward = np.ones_like(forward)
    for i in reversed(range(targets)):
        backward /= scales[i]
        onward[i] = linked[i] * backward[:, 1:]
        backward = backward * staying[i] + leaving * (onward[i] @ moves.T)
        np.minimum(backward, 1e20, out=backward)  # only positions that cannot be reached get this far

    made = moves * (departures.reshape(-1, sources + 1).T @ onward.reshape(-1, sources))
    counts = np.bincount(kinds.ravel(), made.ravel(), len(jumps))
    spans = np.pad(np.ones(len(jumps) - 2), 1, constant_values=_TAIL)
    return (arrivals * onward).transpose(1, 0, 2), counts / spans
