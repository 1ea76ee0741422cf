"""Token ids to token ids: loaded models, batching, and the choice of search."""

import functools
import logging
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import torch

from rnnmt.config import Hardware, SearchOptions
from rnnmt.data.batches import by_length, longer_sides
from rnnmt.errors import RnnmtError
from rnnmt.model.folder import TOKEN_TABLE, StoredModel
from rnnmt.model.hardware import Lanes
from rnnmt.model.network import Ids, Network
from rnnmt.model.precision import fastest_precision, for_decoding
from rnnmt.search.beam import beam_search
from rnnmt.search.ensemble import Ensemble
from rnnmt.search.exact import exact_search
from rnnmt.search.forced import attend, force
from rnnmt.search.sampling import sample
from rnnmt.search.shortlist import Shortlist
from rnnmt.search.space import Found, Space, default_limit
from rnnmt.search.stepper import NetworkStepper, Stepper
from rnnmt.search.trace import Trace

_DECODING_LANES = 4
_BATCH_ROWS = 384  # hypotheses
_FEWEST_ROWS = 8  # sentences that are worth a lane
_BATCH_TOKENS = 1600  # source tokens; each brings its part of a shortlist, which is most of the memory

R = TypeVar("R")

logger = logging.getLogger("rnnmt")


class Outcome(NamedTuple):
    found: list[Found]  # the best first
    proven: bool | None = None
    trace: Trace | None = None


class Engine:
    def __init__(self, models: Sequence[StoredModel], weights: Sequence[float], hardware: Hardware) -> None:
        self._models = models
        self.weights = weights
        self._precision = hardware.precision
        self._lanes = Lanes(hardware, _DECODING_LANES)
        self._vocabulary = models[0].codec.vocabulary
        self._remainders = [model.remainder() for model in models]
        self._stored_weights = []
        for model in models:
            arrays, record = model.weights()
            self._stored_weights.append(arrays)
            if not record["step"]:
                logger.warning(
                    "%s was stopped before its first update: run `rnnmt train` again", model.folder
                )
        self._loaded: dict[str, list[Network]] = {}

    def _networks(self, approximate: bool = False) -> list[Network]:
        device, precision = self._lanes.device, str(self._precision)
        if precision == "auto":
            precision = fastest_precision(device) if approximate else "float32"
        if precision not in self._loaded:
            self._loaded[precision] = [
                for_decoding(Network.with_weights(model.config, weights), precision, device)
                for model, weights in zip(self._models, self._stored_weights, strict=True)
            ]
        return self._loaded[precision]

    @functools.cached_property
    def _shortlist(self) -> Shortlist | None:
        return Shortlist(self._models) if all(model.has(TOKEN_TABLE) for model in self._models) else None

    def _in_batches(
        self, run: Callable[[list[int]], list[R]], lengths: Sequence[int], most_rows: int
    ) -> list[R]:
        """`run` maps the indices of a batch to its results; they come back in the order of `lengths`."""
        fair_share = max(_FEWEST_ROWS, math.ceil(len(lengths) / self._lanes.count))
        batches = list(by_length(lengths, min(most_rows, fair_share), _BATCH_TOKENS))
        results: dict[int, R] = {}
        for batch, each in zip(batches, self._lanes.map(torch.inference_mode()(run), batches), strict=True):
            results.update(zip(batch, each, strict=True))
        return [results[index] for index in range(len(lengths))]

    def search(
        self, sources: Sequence[Ids], keys: Sequence[Sequence[int]], options: SearchOptions, approximate: bool
    ) -> list[Outcome]:
        """`keys` seed each source's samples. `approximate` says whether scores are beside the point."""
        members = list(map(NetworkStepper, self._networks(approximate), self._remainders))
        stepper: Stepper = members[0] if len(members) == 1 else Ensemble(members, self.weights)
        by_default = approximate and self._precision != "float32" and self._lanes.device.type == "cpu"
        shortlist = (
            self._shortlist if (by_default if options.shortlist is None else options.shortlist) else None
        )
        if options.shortlist and not shortlist:
            raise RnnmtError(f"--shortlist needs {TOKEN_TABLE} in every model's folder")
        ratio = max(model.length_ratio for model in self._models)

        def run(batch: list[int]) -> list[Outcome]:
            own = [sources[index] for index in batch]
            limits = np.array(
                [options.max_output_length or default_limit(len(source), ratio) for source in own]
            )
            candidates = shortlist.candidates(own) if shortlist else None
            space = Space(self._vocabulary.barred, self._vocabulary.blank, limits, candidates)
            trace = Trace(self._vocabulary.tokens, options) if options.trace else None
            if options.search == "exact":
                return [Outcome(*exact_search(stepper, own[0], space, options, trace), trace)]
            if options.search == "beam":
                return [
                    Outcome(found, None, trace) for found in beam_search(stepper, own, space, options, trace)
                ]
            draws = [
                sample(stepper, own, space, options, [(*keys[index], draw) for index in batch], trace)
                for draw in range(options.nbest or 1)
            ]
            return [
                Outcome(sorted(found, key=lambda one: -one.score), None, trace)
                for found in zip(*draws, strict=True)
            ]

        rows = options.batch_size or min(128, max(1, _BATCH_ROWS // options.beam))
        alone = options.trace or options.search == "exact"
        outcomes = self._in_batches(run, [len(source) for source in sources], 1 if alone else rows)
        if not all(outcome.found for outcome in outcomes):
            raise RnnmtError("the model gives no translation a finite probability: train it again")
        return outcomes

    def force(self, sources: Sequence[Ids], targets: Sequence[Ids]) -> list[np.ndarray]:
        """For each pair, log-probabilities [models, target tokens + 1]."""
        networks = self._networks()

        def run(batch: list[int]) -> list[np.ndarray]:
            each = [
                force(network, [sources[i] for i in batch], [targets[i] for i in batch])
                for network in networks
            ]
            return [np.stack([one.logprobs for one in models]) for models in zip(*each, strict=True)]

        return self._in_batches(run, longer_sides(zip(sources, targets, strict=True)), 128)

    def attend(self, model: int, sources: Sequence[Ids], targets: Sequence[Ids]) -> list[np.ndarray]:
        """For each pair, one model's attention [heads, target tokens + 1, source tokens + 1]."""
        network = self._networks()[model]
        return self._in_batches(
            lambda batch: attend(network, [sources[i] for i in batch], [targets[i] for i in batch]),
            longer_sides(zip(sources, targets, strict=True)),
            128,
        )
