"""Forced decoding: what a network makes of translations that are given."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from rnnmt.model.network import Ids, Network, padded, shifted
from rnnmt.text.vocabulary import PAD

_CHUNK = 512  # tokens whose logits exist at once


class Forced(NamedTuple):
    """For each target token, and the end token."""

    logprobs: np.ndarray
    is_best: np.ndarray  # whether the network would have chosen it


def force(network: Network, sources: Sequence[Ids], targets: Sequence[Ids]) -> list[Forced]:
    wanted = padded(targets)
    source, previous, target = network.tensors(padded(sources), shifted(wanted), wanted)
    real = target != PAD
    outputs = network(source, previous).outputs[real]
    logprobs, is_best = [], []
    for chunk, tokens in zip(outputs.split(_CHUNK), target[real].split(_CHUNK), strict=True):
        every = network.logits(chunk).float().log_softmax(1)
        logprobs.append(every.gather(1, tokens[:, None])[:, 0])
        is_best.append(logprobs[-1] == every.amax(1))
    ends = np.cumsum([len(each) + 1 for each in targets])[:-1]
    return list(map(Forced, *(np.split(torch.cat(part).cpu().numpy(), ends) for part in (logprobs, is_best))))


def attend(network: Network, sources: Sequence[Ids], targets: Sequence[Ids]) -> list[np.ndarray]:
    """The last layer's attention for each pair: [heads, target + 1, source + 1], end tokens included."""
    weights = (
        network(*network.tensors(padded(sources), shifted(padded(targets)))).attention.float().cpu().numpy()
    )
    pairs = zip(weights, sources, targets, strict=True)
    return [each[:, : len(target) + 1, : len(source) + 1] for each, source, target in pairs]
