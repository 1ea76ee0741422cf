"""All that a search knows of a model: start from sources, advance by one token, select rows."""

import dataclasses
from collections.abc import Sequence
from typing import Protocol, Self

import numpy as np
import torch
from torch import Tensor

from rnnmt.model import kernels
from rnnmt.model.attention import Memory
from rnnmt.model.decoders import DecoderState
from rnnmt.model.network import Ids, Network, padded
from rnnmt.text.vocabulary import PAD


class Position(Protocol):
    """Where the hypotheses of a batch stand. Rows run sentence by sentence, equally many for each."""

    def advance(self, tokens: np.ndarray) -> tuple[Tensor, Self]:
        """Read `tokens` [sentences, hypotheses].

        Returns float32 log-probabilities [sentences, hypotheses, candidates] that the caller may overwrite.
        """

    def select(self, rows: np.ndarray, sentences: np.ndarray | None = None) -> Self:
        """Keep, repeat or reorder `rows`, which must belong to `sentences` (by default, all)."""


class Stepper(Protocol):
    def start(self, sources: Sequence[Ids], candidates: np.ndarray | None) -> Position:
        """One empty hypothesis for each source. `candidates` [sentences, n] are shortlists of token ids."""


@dataclasses.dataclass(frozen=True)
class _OutputRows:
    """Each sentence's own part of the output layer."""

    weight: Tensor  # [sentences, candidates, embedding]
    bias: Tensor  # [sentences, 1, candidates], float32; minus infinity at padding

    def select(self, sentences: Tensor) -> "_OutputRows":
        return _OutputRows(self.weight.index_select(0, sentences), self.bias.index_select(0, sentences))

    def __call__(self, outputs: Tensor) -> Tensor:
        return self.bias + torch.bmm(self.weight, outputs.mT).mT


@dataclasses.dataclass(frozen=True)
class NetworkPosition:
    network: Network
    state: DecoderState
    memory: Memory | None
    shortlist: _OutputRows | kernels.Layers | None
    remainder: Tensor | None  # weights and a bias for one logit that stands for all that the shortlist lacks

    def advance(self, tokens: np.ndarray) -> tuple[Tensor, "NetworkPosition"]:
        decoded = self.network.decode(self._tensor(tokens.reshape(-1, 1)), self.state, self.memory)
        outputs = decoded.outputs.view(*tokens.shape, -1)
        logits = (self.shortlist or self.network.logits)(outputs).float()
        if self.remainder is not None:  # in the column of padding, which no search chooses
            logits[:, :, PAD] = outputs.float() @ self.remainder[:-1] + self.remainder[-1]
        return logits.log_softmax(2), dataclasses.replace(self, state=decoded.state)

    def select(self, rows: np.ndarray, sentences: np.ndarray | None = None) -> "NetworkPosition":
        memory, shortlist = self.memory, self.shortlist
        if sentences is not None:
            memory = memory and memory.select(self._tensor(sentences))
            shortlist = shortlist and shortlist.select(self._tensor(sentences))
        state = self.state.select(self._tensor(rows))
        return NetworkPosition(self.network, state, memory, shortlist, self.remainder)

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.network.device)


@dataclasses.dataclass(frozen=True)
class NetworkStepper:
    network: Network
    remainder: np.ndarray | None = None  # from `training.remainder`

    def start(self, sources: Sequence[Ids], candidates: np.ndarray | None) -> NetworkPosition:
        network = self.network
        state, memory = network.encode(torch.from_numpy(padded(sources)).to(network.device))
        shortlist: _OutputRows | kernels.Layers | None = None
        remainder = None
        if candidates is not None:
            remainder = (
                None if self.remainder is None else torch.tensor(self.remainder, device=network.device)
            )
            ids = torch.from_numpy(candidates).to(network.device)
            bias = network.output_bias[ids].float().masked_fill(ids == PAD, -torch.inf)
            if isinstance(network.output_layer, kernels.Linear):
                shortlist = network.output_layer.parts(ids, bias)
            else:
                shortlist = _OutputRows(torch.nn.functional.embedding(ids, network.embeddings), bias[:, None])
        return NetworkPosition(network, state, memory, shortlist, remainder)
