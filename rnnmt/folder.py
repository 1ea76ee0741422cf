"""The model folder. Reading it does not need torch."""

import contextlib
import functools
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rnnmt.alignment.lexicon import STEM, Lexicon
from rnnmt.alignment.table import Table
from rnnmt.config import LearningConfig, LengthReward, ModelConfig
from rnnmt.errors import RnnmtError
from rnnmt.storage import FolderFormat, checked_stamp, load_arrays, map_words, write_file
from rnnmt.text.codec import VOCABULARY_FILES, Codec
from rnnmt.text.habits import Habits, from_stems

WEIGHTS = "weights.safetensors"  # the best model so far
PACKED = "weights.int8"  # the same, as the native backend maps them
CHECKPOINT = "checkpoint.safetensors"  # the latest weights, with all that resuming needs
TOKEN_TABLE = "token-table.safetensors"  # for the shortlist
REMAINDER = "remainder.safetensors"  # for the softmax over a shortlist
WORD_TABLE = "word-table.safetensors"  # for the aligner
LENGTH_REWARD = "length-reward.safetensors"  # fitted when a run ends
HABITS = "habits.json"  # what the corpus copies and what it translates
LOG = "log.jsonl"

MODEL_FOLDER = FolderFormat(
    "model",
    2,
    "train",
    (
        *VOCABULARY_FILES,
        HABITS,
        WEIGHTS,
        PACKED,
        CHECKPOINT,
        TOKEN_TABLE,
        REMAINDER,
        WORD_TABLE,
        LENGTH_REWARD,
        LOG,
    ),
    TOKEN_TABLE,
)


class StoredModel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = MODEL_FOLDER.read_manifest(folder)
        self.is_export = "export" in self.manifest  # it has only what translating needs
        self.codec = Codec.load(folder, self.manifest)
        self.config = ModelConfig.stored(self.manifest["model"], folder)
        self.learning = LearningConfig.stored(self.manifest["learning"], folder)
        self.size = len(self.codec.vocabulary) + self.config.slots  # rows of the embedding table
        self.longest_source: int = self.manifest["corpus"]["longest_source"]
        self.length_ratio: float = self.manifest["corpus"]["length_ratio"]  # target tokens per source token

    @staticmethod
    def default_folder() -> Path:
        return Path(os.environ.get("RNNMT_MODEL") or "model")

    @functools.cached_property
    def _kept(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        if self.is_export:
            raise RnnmtError(
                f"{self.folder} is an export, which can only translate: use the model that it came from"
            )
        return load_arrays(self.folder / WEIGHTS)

    def weights(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """The best weights, and the log record of the step that they are from."""
        return self._kept

    @functools.cached_property
    def _mapped(self) -> tuple[np.ndarray, dict[str, Any]] | None:
        """A crash between two saves can leave packed weights that are older than the float32 ones."""
        if not self.has(PACKED) and not self.is_export:
            return None
        words, notes = map_words(self.folder / PACKED)
        return (
            (words, notes) if self.is_export or notes["of"] == checked_stamp(self.folder / WEIGHTS) else None
        )

    @property
    def packed(self) -> np.ndarray | None:
        """The best weights for the native backend."""
        return self._mapped[0] if self._mapped else None

    @property
    def best(self) -> dict[str, Any]:
        return self._mapped[1]["best"] if self._mapped else self._kept[1]

    def remainder(self) -> np.ndarray | None:
        return load_arrays(self.folder / REMAINDER)[0]["remainder"] if self.has(REMAINDER) else None

    @functools.cached_property
    def length_reward(self) -> LengthReward | None:
        if not self.has(LENGTH_REWARD):
            return None
        return LengthReward(*load_arrays(self.folder / LENGTH_REWARD)[0]["reward"].tolist())

    @functools.cached_property
    def token_table(self) -> Table | None:
        return Table.of(load_arrays(self.folder / TOKEN_TABLE)[0]) if self.has(TOKEN_TABLE) else None

    @functools.cached_property
    def lexicon(self) -> Lexicon | None:
        return Lexicon.load(self.folder / WORD_TABLE) if self.has(WORD_TABLE) else None

    @functools.cached_property
    def habits(self) -> Habits:
        """Format version 1 stores none, so there they are guessed from the aligner's table."""
        if HABITS in self.manifest["files"]:
            return Habits.from_bytes((self.folder / HABITS).read_bytes())
        return from_stems(*self.lexicon.frequencies(), STEM) if self.lexicon else Habits()

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def log(self) -> list[dict[str, Any]]:
        """The records that can be read. Nothing depends on the log, so damage costs only those lines."""
        records = []
        for line in (self.folder / LOG).read_bytes().splitlines() if self.has(LOG) else ():
            with contextlib.suppress(ValueError, TypeError, AttributeError):
                record = json.loads(line)
                records += [record] if record.keys() >= {"step", "epoch", "seconds", "loss"} else []
        return records

    def write_log(self, records: Sequence[Mapping[str, Any]]) -> None:
        write_file(self.folder / LOG, "".join(json.dumps(record) + "\n" for record in records).encode())

    def describe(self) -> dict[str, Any]:
        """What `rnnmt info` shows."""
        return {
            "format_version": self.manifest["version"],
            "preset": self.manifest["preset"],
            "parameters": self.manifest["export"]["parameters"]
            if self.is_export
            else sum(array.size for array in self.weights()[0].values()),
            "vocab_size": len(self.codec.vocabulary),
            "shortlist": self.has(TOKEN_TABLE),
            **{part: self.manifest[part] for part in ("model", "learning", "text", "corpus")},
            "length_reward": self.length_reward and self.length_reward._asdict(),
            "best": self.best,
            "log": self.log(),
        }
