"""The settings that a preset gets from the corpus and the budget. docs/training.md explains each rule."""

import dataclasses
import math
from typing import Any

from rnnmt.config import Budget
from rnnmt.data.corpus import Corpus
from rnnmt.model.presets import PRESETS

_OPEN_ENDED_EPOCHS = 30


@dataclasses.dataclass(frozen=True)
class Outlook:
    """What a run is expected to amount to. It is reckoned, never timed, so that runs can be repeated."""

    corpus_tokens: int  # target tokens in an epoch
    tokens: float  # target tokens in the whole run
    seconds: float

    @classmethod
    def of(cls, corpus: Corpus, budget: Budget, batch_tokens: int | None, speed: float) -> "Outlook":
        """`speed` is the machine's, in target tokens a second; it matters only to a time budget."""
        limits = [
            budget.seconds and budget.seconds * speed,
            budget.epochs and budget.epochs * corpus.target_tokens,
            budget.steps and budget.steps * min(batch_tokens or 1024, corpus.target_tokens),
        ]
        tokens = min(filter(None, limits), default=_OPEN_ENDED_EPOCHS * corpus.target_tokens)
        return cls(corpus.target_tokens, tokens, tokens / (speed if budget.seconds else usual_speed(2, True)))

    @property
    def epochs(self) -> float:
        return self.tokens / self.corpus_tokens


def usual_speed(cores: int, bfloat16: bool) -> float:
    """Target tokens a second of the default model."""
    return (10_000 if bfloat16 else 4_000) * 2 * (cores / 2) ** 0.75


def _between(value: float, least: float, most: float) -> float:
    return max(least, min(most, value))


def learning_defaults(preset: str, outlook: Outlook, fine_tuning: bool) -> dict[str, Any]:
    batch_tokens = 256 * round(
        _between(math.sqrt(outlook.tokens / 2), 256, min(8192, outlook.corpus_tokens / 20)) / 256
    )
    doublings = math.log2(max(1, outlook.epochs))
    return {
        "batch_tokens": max(256, batch_tokens),
        "learning_rate": 0.001 if fine_tuning else 0.004 if preset == "default" else 0.003,
        "warmup_steps": round(_between(outlook.tokens / max(256, batch_tokens) / 10, 1, 200)),
        "weight_decay": 0.05,
        "dropout": round(_between(0.06 * (doublings - 1), 0, 0.4), 2),
        "word_dropout": round(_between(0.03 * (doublings - 2), 0, 0.15), 2),
        "label_smoothing": 0.1,
        "softmax_sample": 512 if preset == "default" else 0,
        "guidance": 0.3 if preset == "default" else 0.0,
    }


def model_defaults(preset: str, outlook: Outlook) -> dict[str, Any]:
    return dataclasses.asdict(PRESETS[preset])
