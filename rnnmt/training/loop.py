"""The training loop: update, report, validate, save."""

import dataclasses
import functools
import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from rnnmt.data.batches import epoch_batches
from rnnmt.data.corpus import Corpus
from rnnmt.errors import RnnmtError
from rnnmt.machine import return_freed_memory
from rnnmt.model.folder import CHECKPOINT, REMAINDER, WEIGHTS, StoredModel
from rnnmt.search.shortlist import Shortlist
from rnnmt.storage import save_arrays
from rnnmt.training.group import Group, Parcel
from rnnmt.training.learner import Learner
from rnnmt.training.remainder import fit_remainder, sample_pairs
from rnnmt.training.schedule import Progress, Schedule
from rnnmt.training.validation import Validator

_SAVE_SECONDS = 30
_REPORT_SECONDS = 15
_SAVING_SECONDS = 1  # kept free at the end of a time budget
_MOST_SKIPS = 10  # updates in a row that are not finite

logger = logging.getLogger("rnnmt")


class Status(NamedTuple):
    """For a progress display."""

    step: int
    share: float | None  # of the budget, if there is one
    tokens_per_second: float
    seconds_left: float | None


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Note Ctrl-C and SIGTERM, and let them take effect afterwards."""
    received: list[int] = []
    kinds = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {kind: signal.signal(kind, lambda number, _: received.append(number)) for kind in kinds}
    try:
        yield received
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)
    if received:
        signal.raise_signal(received[0])


@dataclasses.dataclass
class _Tally:
    """What has happened since the last report."""

    since: float = dataclasses.field(default_factory=time.monotonic)
    loss: float = 0.0
    tokens: int = 0


@dataclasses.dataclass
class Loop:
    corpus: Corpus
    learner: Learner
    schedule: Schedule
    progress: Progress
    group: Group
    validator: Validator
    stored: StoredModel | None  # the leader's alone
    save_every: int | None
    watch: Callable[[Status], None]

    def run(self, started: float) -> None:
        """Train to the end. The command's clock began at `started`."""
        progress = self.progress
        self._origin = started - progress.seconds
        self._log = (
            [record for record in self.stored.log() if record["step"] <= progress.step] if self.stored else []
        )
        self._tally, self._saved_at = _Tally(), time.monotonic()
        if not progress.step:
            [progress.setup_seconds] = self.group.add_numbers(self._clock() if self.group.leads else 0)
        progress.finished_under = None
        with _deferred_signals() as signals:
            self._steps(signals)
        if progress.finished_under is None:
            raise RnnmtError("training was told to stop: run the command again to resume")

    def _clock(self) -> float:
        return time.monotonic() - self._origin

    def _steps(self, signals: list[int]) -> None:
        progress, schedule, group, learning = self.progress, self.schedule, self.group, self.schedule.learning
        batches = functools.lru_cache(1)(
            functools.partial(epoch_batches, self.corpus.lengths, learning.batch_tokens, learning.seed)
        )
        share = first_share = schedule.share(progress)
        progress.validated_share = min(progress.validated_share, share)  # the budget may have grown
        began, first_tokens, skips = time.monotonic(), progress.target_tokens, 0
        while progress.finished_under is None:
            epoch, number = divmod(progress.step, schedule.steps_per_epoch)
            batch = batches(epoch)[number]
            tokens = int(self.corpus.lengths[batch, 1].sum()) + len(batch)
            stage = schedule.stage(progress, share)
            own_loss = self.learner.update(
                self.corpus.pairs(batch[group.rank :: group.size]), tokens, progress.step, stage
            )
            skips = 0 if own_loss is not None else skips + 1
            if skips >= _MOST_SKIPS:
                raise self._diverged()

            # All processes go by the leader's clock, and stop if any is told to.
            seconds = self._clock() if group.leads else 0
            loss, progress.seconds, stop = group.add_numbers(own_loss or 0, seconds, len(signals))
            progress.step += 1
            progress.target_tokens += tokens
            self._tally.loss += loss
            self._tally.tokens += 0 if skips else tokens
            pace = (progress.seconds - progress.setup_seconds) / progress.target_tokens
            last_validation = progress.validation_seconds or 2 * self.validator.tokens * pace
            share = schedule.share(progress, reserve=_SAVING_SECONDS + last_validation)

            if schedule.validation_due(progress, share):
                notes = group.from_leader(functools.partial(self._validate, share, stage.rate))[1]
                vars(progress).update(notes)
            elif self.stored:
                if stop or time.monotonic() - self._tally.since > _REPORT_SECONDS:
                    self._report(self._record(stage.rate))
                overdue = time.monotonic() - self._saved_at > _SAVE_SECONDS
                if stop or (progress.step % self.save_every == 0 if self.save_every else overdue):
                    self._save(weights_too=progress.best is None)
            if stop:
                logger.info("Saved at step %d. Run the same command again to resume.", progress.step)
                return
            elapsed = time.monotonic() - began
            left = elapsed * (1 - share) / (share - first_share) if share > first_share else None
            speed = (progress.target_tokens - first_tokens) / elapsed
            self.watch(Status(progress.step, None if schedule.budget.open_ended else share, speed, left))

    def _diverged(self) -> RnnmtError:
        return RnnmtError(
            f"training diverged at step {self.progress.step}: the loss is no longer finite. The last"
            " checkpoint is intact; start again with a lower --learning-rate"
        )

    def _record(self, rate: float) -> dict[str, Any]:
        progress, tally = self.progress, self._tally
        return {
            "step": progress.step,
            "epoch": round(progress.step / self.schedule.steps_per_epoch, 3),
            "seconds": round(self._clock(), 2),
            "target_tokens": progress.target_tokens,
            "tokens_per_second": round(tally.tokens / (time.monotonic() - tally.since)),
            "learning_rate": float(f"{rate:.4g}"),
            "loss": round(tally.loss / tally.tokens, 4) if tally.tokens else None,
        }

    def _report(self, record: dict[str, Any], note: str = "") -> None:
        assert self.stored
        self._log.append(record)
        self.stored.write_log(self._log)
        self._tally = _Tally()
        line = "step {step}  epoch {epoch:.1f}  {seconds:.0f} s  {tokens_per_second:,} tokens/s"
        if self.schedule.budget.seconds:
            line += f"  {max(0, self.schedule.budget.seconds - record['seconds']):.0f} s left"
        line += (
            "  loss {loss:.3f}" if record["loss"] is not None else "  updates skipped: the loss is not finite"
        )
        if "bleu" in record:
            line += "  |  valid: perplexity {perplexity:.2f}  accuracy {accuracy:.1f}  BLEU {bleu:.2f}"
        logger.info("%s%s", line.format(**record), note)

    def _validate(self, share: float, rate: float) -> Parcel:
        record = self._record(rate)
        return_freed_memory()  # validation's blocks have other sizes than training's
        record |= self.validator.measure(self.learner.network)
        return_freed_memory()
        if not np.isfinite(record["perplexity"]):
            raise self._diverged()
        is_best = self.schedule.note_validation(self.progress, record, share)
        if share >= 1 or self.schedule.out_of_patience(self.progress):
            self.progress.finished_under = self.schedule.terms
        self._report(record, "  (best)" if is_best else "")
        if is_best:
            self._save_remainder()
        self._save(weights_too=is_best)
        if is_best:  # the slowest kind, as the last one is likely to be
            self.progress.validation_seconds = self._clock() - record["seconds"]
        self._tally = _Tally()
        return {}, dataclasses.asdict(self.progress)

    @functools.cached_property
    def _shortlist(self) -> Shortlist:
        assert self.stored
        return Shortlist([self.stored])

    def _save_remainder(self) -> None:
        assert self.stored
        remainder = fit_remainder(self.learner.network, self._shortlist, sample_pairs(self.corpus))
        save_arrays(self.stored.folder / REMAINDER, {"remainder": remainder}, {})

    def _save(self, weights_too: bool) -> None:
        assert self.stored
        progress, optimizer = self.progress, self.learner.optimizer
        if not np.isfinite(float(optimizer.master.sum())):
            raise self._diverged()
        if weights_too:
            save_arrays(
                self.stored.folder / WEIGHTS, optimizer.weights(), progress.best or {"step": progress.step}
            )
        save_arrays(
            self.stored.folder / CHECKPOINT,
            optimizer.state(),
            dataclasses.asdict(progress) | {"seconds": self._clock()},
        )
        self._saved_at = time.monotonic()
