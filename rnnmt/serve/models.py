"""The loaded models, by their languages."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rnnmt.backends import choose
from rnnmt.config import Hardware
from rnnmt.config.translating import SearchOptions
from rnnmt.errors import RnnmtError, UsageError
from rnnmt.folder import StoredModel
from rnnmt.formats.units import base_language, closest
from rnnmt.text.scripts import lowercase_words
from rnnmt.text.vocabulary import UNKNOWN
from rnnmt.translate.translator import Translator

MOST_ALTERNATIVES = 10

_SAMPLE = 2000  # characters by which a language is judged


class Model:
    def __init__(self, folder: Path, pair: str | None, hardware: Hardware, options: SearchOptions) -> None:
        self._stored = stored = StoredModel(folder)
        codes = pair.split(":") if pair else [stored.codec.settings.src_lang, stored.codec.settings.tgt_lang]
        if len(codes) != 2 or not codes[0] or not codes[1]:
            raise UsageError(
                f"{folder} needs its language codes: add --languages SRC:TGT, once for each --model"
            )
        self.source, self.target = codes[0], codes[1]
        if choose.for_decoding([stored], hardware, approximate=True).backend == "native":
            hardware = dataclasses.replace(hardware, backend="native")  # for alternatives too
        self._translator = Translator.load(folder, **vars(hardware))
        self._options: dict[str, Any] = vars(options) | {"keep_layout": not options.is_plain}
        self.translate(["a"])  # which loads all, and shows any mistake in the options

    def translate(self, texts: list[str]) -> list[str]:
        return self._translator.translate(texts, **self._options)

    def alternatives(self, texts: list[str]) -> list[list[str]]:
        """A text that is too long to take whole has none."""
        options: dict[str, Any] = self._options | {
            "nbest": MOST_ALTERNATIVES + 1,
            "beam": MOST_ALTERNATIVES + 1,
        }
        short = [text if len(text) < _SAMPLE else "" for text in texts]
        return [
            [one.text for one in each.hypotheses if one.text]
            for each in self._translator.review(short, **options)
        ]

    @functools.cached_property
    def _logprobs(self) -> np.ndarray:
        table, size = self._stored.token_table, len(self._stored.codec.vocabulary)
        counts = (table.frequencies[0, :size] if table else np.ones(size)) + 0.1
        return np.log(counts / counts.sum())

    def fit(self, text: str) -> tuple[float, float]:
        """The log-probability of a text's tokens as a source, and the share of its words that are known."""
        codec = self._stored.codec
        pieces = codec.vocabulary.pieces(codec.normal(text[:_SAMPLE].lower(), "source"))
        logprob = sum(
            self._logprobs[token] * (len(piece) if token == UNKNOWN else 1) for token, piece in pieces
        )
        words = set(lowercase_words(text[:_SAMPLE]))
        unknown = len(self._stored.habits.unknown_words(text[:_SAMPLE])) / len(words) if words else 0
        unspelt = sum(len(piece) for token, piece in pieces if token == UNKNOWN) / max(
            1, sum(len(piece) for _, piece in pieces)
        )
        return float(logprob), 1 - max(unknown, unspelt)


class Models:
    def __init__(self, models: Sequence[Model]) -> None:
        self._models = models
        pairs = [(model.source, model.target) for model in models]
        if twice := [pair for pair in pairs if pairs.count(pair) > 1]:
            raise UsageError(
                "two models translate {} to {}: give one --model for each pair".format(*twice[0])
            )

    def into(self, target: str) -> list[Model]:
        codes = [model.target for model in self._models]
        if (found := closest(target, codes)) is None:
            raise RnnmtError(f"{target[:20]} is not supported as a target")
        return [model for model in self._models if model.target == codes[found]]

    def between(self, source: str, target: str) -> Model:
        models = self.into(target)
        if (found := closest(source, [model.source for model in models])) is None:
            raise RnnmtError(f"{source[:20]} to {target[:20]} is not supported")
        return models[found]

    def detect(self, text: str, among: Sequence[Model] = ()) -> list[dict[str, str | float]]:
        """Source languages, the likeliest first."""
        fits = {model.source: model.fit(text) for model in among or self._models}
        logprobs, known = np.array(list(fits.values())).T
        shares = np.exp(logprobs - logprobs.max())
        confidences = (100 * shares / shares.sum() * known).round(1).tolist()
        return [
            {"language": list(fits)[index], "confidence": confidences[index]}
            for index in np.argsort(-logprobs)
        ]

    def languages(self) -> list[dict[str, object]]:
        from babel import Locale

        codes = sorted({code for model in self._models for code in (model.source, model.target)})
        return [
            {
                "code": code,
                "name": Locale("en").languages.get(base_language(code), code),
                "targets": sorted(model.target for model in self._models if model.source == code),
            }
            for code in codes
        ]
