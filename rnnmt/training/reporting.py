"""The log of a run: a record in the model folder and a line for the user at each report."""

import logging
import time
from typing import Any, NamedTuple

from rnnmt.folder import StoredModel
from rnnmt.training.schedule import Progress, Schedule

_PAUSE = 2, 15  # seconds between reports: short at first, so that a short run has a curve too

logger = logging.getLogger("rnnmt")


class Status(NamedTuple):
    """For a progress display."""

    step: int
    share: float | None  # of the budget, if there is one
    tokens_per_second: float
    seconds_left: float | None


class Reporter:
    def __init__(self, stored: StoredModel, schedule: Schedule, step: int) -> None:
        self._stored = stored
        self._schedule = schedule
        self._log = [record for record in stored.log() if record["step"] <= step]
        self.restart()

    def restart(self) -> None:
        """Begin the stretch of training that the next report is about."""
        self._since, self._loss, self._tokens = time.monotonic(), 0.0, 0

    def count(self, loss: float, tokens: int) -> None:
        self._loss += loss
        self._tokens += tokens

    def due(self, progress: Progress) -> bool:
        pause = min(max(_PAUSE[0], (progress.seconds - progress.setup_seconds) / 8), _PAUSE[1])
        return time.monotonic() - self._since > pause

    def record(self, progress: Progress, rate: float) -> dict[str, Any]:
        return {
            "step": progress.step,
            "epoch": round(progress.step / self._schedule.steps_per_epoch, 3),
            "seconds": round(progress.seconds, 2),
            "target_tokens": progress.target_tokens,
            "tokens_per_second": round(self._tokens / (time.monotonic() - self._since)),
            "learning_rate": float(f"{rate:.4g}"),
            "loss": round(self._loss / self._tokens, 4) if self._tokens else None,
        }

    def report(self, record: dict[str, Any], note: str = "") -> None:
        self._log.append(record)
        self._stored.write_log(self._log)
        self.restart()
        line = "step {step}  epoch {epoch:.1f}  {seconds:.0f} s  {tokens_per_second:,} tokens/s"
        if budget := self._schedule.budget.seconds:
            line += f"  {max(0, budget - record['seconds']):.0f} s left"
        line += (
            "  loss {loss:.3f}" if record["loss"] is not None else "  updates skipped: the loss is not finite"
        )
        if "bleu" in record:
            line += "  |  valid: perplexity {perplexity:.2f}  accuracy {accuracy:.1f}"
            line += "  chrF {chrf:.2f}  BLEU {bleu:.2f}"
        logger.info("%s%s", line.format(**record), note)
