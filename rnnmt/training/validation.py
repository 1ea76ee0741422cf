"""Perplexity, token accuracy and greedy BLEU on the validation pairs."""

import math

import numpy as np
import torch
from sacrebleu.metrics.bleu import BLEU

from rnnmt.config import MAX_TOKENS, SearchOptions
from rnnmt.data.batches import by_length, longer_sides
from rnnmt.data.corpus import Corpus
from rnnmt.metrics.advice import is_unspaced
from rnnmt.model.hardware import Lanes
from rnnmt.model.network import Network
from rnnmt.search.beam import beam_search
from rnnmt.search.forced import Forced, force
from rnnmt.search.space import Space, default_limit
from rnnmt.search.stepper import NetworkStepper
from rnnmt.text.codec import normalize

_MOST_CHARACTERS = 100_000  # of targets; more would take a large share of a budget


class Validator:
    def __init__(self, corpus: Corpus, lanes: Lanes) -> None:
        pairs = corpus.validation_text()
        characters = sum(len(target) + 1 for _, target in pairs)
        sources, targets = zip(*pairs[:: math.ceil(characters / _MOST_CHARACTERS)], strict=True)
        codec = corpus.codec
        self._corpus = corpus
        self._lanes = lanes
        self._sources = [ids[:MAX_TOKENS] for ids in codec.encode(sources, "source")]
        self._targets = [ids[:MAX_TOKENS] for ids in codec.encode(targets, "target")]
        self.tokens = sum(len(ids) + 1 for ids in self._targets)
        references = [_joined(normalize(line, "target", codec.settings)) for line in targets]
        self._bleu = BLEU(
            tokenize="char" if is_unspaced(references) else "13a", force=True, references=[references]
        )

    def measure(self, network: Network) -> dict[str, float]:
        vocabulary, ratio = self._corpus.codec.vocabulary, self._corpus.length_ratio

        @torch.no_grad()
        def run(batch: list[int]) -> list[tuple[int, str, Forced]]:
            sources, targets = [self._sources[i] for i in batch], [self._targets[i] for i in batch]
            limits = np.array([default_limit(len(source), ratio) for source in sources])
            space = Space(vocabulary.barred, vocabulary.blank, limits)
            found = beam_search(NetworkStepper(network), sources, space, SearchOptions(beam=1))
            texts = [_joined(vocabulary.decode(each[0].tokens)) if each else "" for each in found]
            return list(zip(batch, texts, force(network, sources, targets), strict=True))

        lengths = longer_sides(zip(self._sources, self._targets, strict=True))
        results = sorted(
            row for rows in self._lanes.map(run, list(by_length(lengths, 128, 2000))) for row in rows
        )
        _, texts, forced = zip(*results, strict=True)
        logprobs, is_best = (np.concatenate(part) for part in zip(*forced, strict=True))
        return {
            "perplexity": round(math.exp(min(50.0, -float(logprobs.mean()))), 4),
            "accuracy": round(100 * float(is_best.mean()), 3),
            "bleu": round(self._bleu.corpus_score(texts, None).score, 3),
        }


def _joined(line: str) -> str:
    """Text that was cut by `bpe apply` is scored as words."""
    return line.replace("@@ ", "")
