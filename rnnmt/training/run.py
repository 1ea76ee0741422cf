"""`train`: from options to a finished model folder."""

import dataclasses
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import torch

from rnnmt.alignment.table import Table
from rnnmt.config import Budget, Hardware, LearningConfig, ModelConfig, TrainOptions
from rnnmt.data.batches import epoch_batches
from rnnmt.data.corpus import Corpus
from rnnmt.model.folder import CHECKPOINT, MODEL_FOLDER, TOKEN_TABLE, StoredModel
from rnnmt.model.hardware import Lanes, native_bfloat16
from rnnmt.model.network import Network
from rnnmt.options import keywords
from rnnmt.storage import load_arrays
from rnnmt.training.defaults import Outlook, usual_speed
from rnnmt.training.group import Group, Parcel
from rnnmt.training.learner import Learner
from rnnmt.training.loop import Loop, Status
from rnnmt.training.schedule import Progress, Schedule
from rnnmt.training.settings import with_config_file
from rnnmt.training.start import open_run
from rnnmt.training.validation import Validator

_TRAINING_LANES = 2
_GPU_AS_CORES = 32

logger = logging.getLogger("rnnmt")


@dataclasses.dataclass(frozen=True)
class TrainReport:
    """The whole run, and the validation figures of the model that was kept."""

    steps: int
    seconds: float
    target_tokens: int
    best_step: int
    bleu: float
    perplexity: float
    accuracy: float
    already_done: bool = False  # the folder held this very run, finished, and was left alone


@keywords(TrainOptions)
def train(**given: Any) -> TrainReport:
    """Train, or resume. Keywords are the options of `rnnmt train`; progress goes to the logger `rnnmt`."""
    return run_training(given, time.monotonic(), lambda status: None)


def run_training(given: Mapping[str, Any], started: float, watch: Callable[[Status], None]) -> TrainReport:
    chosen = with_config_file(given)
    options = TrainOptions.of(chosen)
    budget, lanes = Budget.among(chosen), Lanes(Hardware.among(chosen), _TRAINING_LANES)
    group = Group(lanes.device)
    corpus = Corpus(Path(options.data))
    bfloat16 = (
        native_bfloat16(lanes.device) if options.precision == "auto" else options.precision == "bfloat16"
    )
    cores = group.size * (lanes.threads if lanes.device.type == "cpu" else _GPU_AS_CORES)
    outlook = Outlook(budget, corpus.target_tokens, usual_speed(cores, bfloat16), chosen.get("batch_tokens"))
    stored: StoredModel | None = None

    with group.joined(options.rendezvous), ExitStack() as held:

        def open_folder() -> Parcel:
            nonlocal stored
            held.enter_context(MODEL_FOLDER.locked(Path(options.model)))
            stored = open_run(options, chosen, corpus, outlook, lanes)
            arrays, progress = load_arrays(stored.folder / CHECKPOINT)
            return arrays | load_arrays(stored.folder / TOKEN_TABLE)[0], {
                **stored.manifest,
                "progress": progress,
            }

        arrays, notes = group.from_leader(open_folder)
        corpus.check_is(notes["corpus"]["fingerprint"])
        learning, progress = LearningConfig.among(notes["learning"]), Progress(**notes["progress"])
        validator = Validator(corpus, lanes)
        validations = outlook.validations(validator.tokens)
        schedule = _schedule(budget, learning, corpus, options.valid_every, validations)
        done = progress.finished_under is not None and (
            progress.finished_under == schedule.terms
            or schedule.share(progress) >= 1
            or schedule.out_of_patience(progress)
        )
        if not done:
            network = Network.fresh(
                ModelConfig.among(notes["model"]), len(corpus.codec.vocabulary), learning.seed
            )
            learner = Learner(
                network,
                learning,
                Table.of(arrays),
                torch.bfloat16 if bfloat16 else torch.float32,
                lanes,
                group,
            )
            learner.optimizer.restore(arrays)
            del arrays
            if group.leads:
                _announce(notes, learner, lanes, group, progress)
            loop = Loop(
                corpus, learner, schedule, progress, group, validator, stored, options.save_every, watch
            )
            loop.run(started)

    assert progress.best
    measures = {name: progress.best[name] for name in ("bleu", "perplexity", "accuracy")}
    return TrainReport(
        progress.step,
        progress.seconds,
        progress.target_tokens,
        progress.best["step"],
        **measures,
        already_done=done,
    )


def _schedule(
    budget: Budget, learning: LearningConfig, corpus: Corpus, valid_every: int | None, validations: int
) -> Schedule:
    steps_per_epoch = len(epoch_batches(corpus.lengths, learning.batch_tokens, learning.seed, 0))
    if budget.open_ended and not valid_every:
        valid_every = max(min(300, 10 * steps_per_epoch), min(2 * steps_per_epoch, 2000))
    return Schedule(budget, learning, steps_per_epoch, valid_every, validations)


def _announce(
    manifest: Mapping[str, Any], learner: Learner, lanes: Lanes, group: Group, progress: Progress
) -> None:
    precision = str(learner.network.embeddings.dtype).removeprefix("torch.")
    processes = f", {group.size} processes" if group.size > 1 else ""
    logger.info(
        f"Preset {manifest['preset']}: {len(learner.optimizer.master):,} parameters,"
        f" {manifest['corpus']['pairs']:,} pairs;"
        f" {precision} on {lanes.device}, {lanes.threads} thread{'s' * (lanes.threads > 1)}{processes}"
    )
    for part in ("model", "learning"):
        logger.info(
            "  %s", "  ".join(f"{name.replace('_', '-')} {value}" for name, value in manifest[part].items())
        )
    if progress.step:
        logger.info("Resuming from step %d, after %.0f s.", progress.step, progress.seconds)
