"""Scoring translations. A new metric is an entry in `METRICS`."""

import dataclasses
import logging
import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.metrics.base import Metric

from rnnmt.config import ScoreOptions
from rnnmt.errors import RnnmtError, UsageError
from rnnmt.metrics.advice import advice
from rnnmt.metrics.custom import LinearBrevityBLEU, WordOverlap
from rnnmt.metrics.tokenizer import WordByWord13a
from rnnmt.options import two_and_keywords
from rnnmt.text.lines import as_parallel

Lines = Sequence[str]

_RESAMPLES = 1000
_DETAILS = ("precision", "recall", "precisions", "bp", "sys_len", "ref_len")
_TOKENIZERS = ("13a", "none", "intl", "char", "zh", "ja-mecab", "ko-mecab")  # those that download nothing

logger = logging.getLogger("rnnmt")


def _bleu(options: ScoreOptions, sentence: bool) -> Metric:
    kind = LinearBrevityBLEU if options.brevity == "linear" else BLEU
    metric = kind(
        options.lowercase,
        force=True,
        tokenize=options.tokenize,
        smooth_method=options.smooth,
        effective_order=sentence,
    )
    if options.tokenize == "13a":
        metric.tokenizer = WordByWord13a()
    return metric


METRICS: dict[str, Callable[[ScoreOptions, bool], Metric]] = {
    "bleu": _bleu,
    "chrf": lambda options, _: CHRF(lowercase=options.lowercase),
    "ter": lambda options, _: TER(),
    "prf": lambda options, _: WordOverlap(
        options.lowercase, force=True, tokenize=options.tokenize, max_ngram_order=1, effective_order=True
    ),
}


@dataclasses.dataclass(frozen=True)
class Score:
    score: float
    signature: str
    details: dict[str, Any]  # the metric's other figures, as `score --json` names them
    _result: Any = dataclasses.field(repr=False, compare=False)

    def format(self, width: int = 1) -> str:
        """The line that sacreBLEU prints, with `width` decimals."""
        return self._result.format(width, False, self.signature)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """sacreBLEU takes its seed from the environment alone."""
    before = os.environ.get("SACREBLEU_SEED")
    os.environ["SACREBLEU_SEED"] = str(seed)
    try:
        yield
    finally:
        os.environ.pop("SACREBLEU_SEED") if before is None else os.environ.update(SACREBLEU_SEED=before)


class Scorer:
    """Scores any hypotheses against one set of references."""

    def __init__(self, references: Sequence[Lines], options: ScoreOptions) -> None:
        for name in options.metrics:
            if name not in METRICS:
                raise UsageError(f"--metric must be among {', '.join(METRICS)}, not {name!r}")
        if options.tokenize not in _TOKENIZERS:
            raise UsageError(f"--tokenize must be one of {', '.join(_TOKENIZERS)}, not {options.tokenize!r}")
        self.options = options
        self.references = [self.prepare(lines) for lines in references]

    def prepare(self, lines: Lines) -> list[str]:
        return [
            (unicodedata.normalize("NFC", line) if self.options.normalize else line).rstrip()
            for line in lines
        ]

    def metric(self, name: str, sentence: bool = False) -> Metric:
        try:
            return METRICS[name](self.options, sentence)
        except RuntimeError:
            tokenizer = self.options.tokenize
            raise RnnmtError(
                f"--tokenize {tokenizer} needs `pip install 'sacrebleu[{tokenizer[:2]}]'`; char does not"
            ) from None

    def warn_about(self, hypotheses: Lines) -> None:
        for message in advice(hypotheses, self.references[0], self.options):
            logger.warning("%s", message)

    def corpus(self, hypotheses: Lines) -> dict[str, Score]:
        scores = {}
        for name in self.options.metrics:
            metric = self.metric(name)
            with seeded(self.options.seed):
                result = metric.corpus_score(
                    self.prepare(hypotheses), self.references, _RESAMPLES if self.options.confidence else 1
                )
            scores[name] = _score(result, metric)
        return scores

    def sentences(self, hypotheses: Lines) -> Iterator[dict[str, Score]]:
        metrics = {name: self.metric(name, sentence=True) for name in self.options.metrics}
        for hypothesis, *references in zip(self.prepare(hypotheses), *self.references, strict=True):
            yield {
                name: _score(metric.sentence_score(hypothesis, references), metric)
                for name, metric in metrics.items()
            }


def _score(result: Any, metric: Metric) -> Score:
    details = {name: getattr(result, name) for name in _DETAILS if hasattr(result, name)}
    if result._mean >= 0:
        details["confidence"] = {"mean": float(result._mean), "half_width": float(result._ci)}
    return Score(float(result.score), metric.get_signature().format(), details, result)


@two_and_keywords(ScoreOptions)
def score(
    hypotheses: Iterable[str], references: Iterable[str] | Iterable[Iterable[str]], **given: Any
) -> dict[str, Score]:
    """Scores by metric. `references` is a list of lines, or a list of such lists, one for each reference.

    Keywords are the options of `rnnmt score`.
    """
    sets: list[Any] = [references]
    if isinstance(references, Iterable) and not isinstance(references, str | bytes):
        sets = list(references)
        sets = (
            sets
            if sets and isinstance(sets[0], Iterable) and not isinstance(sets[0], str | bytes)
            else [sets]
        )
    hypotheses, *sets = as_parallel(
        hypotheses=hypotheses, **{f"references[{number}]": lines for number, lines in enumerate(sets)}
    )
    if not len(hypotheses):
        raise RnnmtError("there are no hypotheses to score")
    scorer = Scorer(sets, ScoreOptions.of(given))
    scorer.warn_about(hypotheses)
    return scorer.corpus(hypotheses)
