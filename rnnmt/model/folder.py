"""The model folder. Reading it does not need torch."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rnnmt.config import LearningConfig, ModelConfig
from rnnmt.storage import FolderFormat, damaged, load_arrays, write_file
from rnnmt.text.codec import VOCABULARY_FILES, Codec

WEIGHTS = "weights.safetensors"  # the best model so far
CHECKPOINT = "checkpoint.safetensors"  # the latest weights, with all that resuming needs
TOKEN_TABLE = "token-table.safetensors"  # for the shortlist
REMAINDER = "remainder.safetensors"  # for the softmax over a shortlist
WORD_TABLE = "word-table.safetensors"  # for the aligner
LOG = "log.jsonl"

MODEL_FOLDER = FolderFormat(
    "model", 1, "train", (*VOCABULARY_FILES, WEIGHTS, CHECKPOINT, TOKEN_TABLE, REMAINDER, WORD_TABLE, LOG)
)


class StoredModel:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = MODEL_FOLDER.read_manifest(folder)
        self.codec = Codec.load(folder, self.manifest)
        self.config = ModelConfig.among(self.manifest["model"])
        self.learning = LearningConfig.among(self.manifest["learning"])
        self.longest_source: int = self.manifest["corpus"]["longest_source"]
        self.length_ratio: float = self.manifest["corpus"]["length_ratio"]  # target tokens per source token

    @staticmethod
    def default_folder() -> Path:
        return Path(os.environ.get("RNNMT_MODEL") or "model")

    def weights(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """The best weights, and the log record of the step that they are from."""
        return load_arrays(self.folder / WEIGHTS)

    def remainder(self) -> np.ndarray | None:
        return load_arrays(self.folder / REMAINDER)[0]["remainder"] if self.has(REMAINDER) else None

    def has(self, name: str) -> bool:
        return (self.folder / name).exists()

    def log(self) -> list[dict[str, Any]]:
        path = self.folder / LOG
        try:
            return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []
        except ValueError:
            raise damaged(path) from None

    def write_log(self, records: Sequence[Mapping[str, Any]]) -> None:
        write_file(self.folder / LOG, "".join(json.dumps(record) + "\n" for record in records).encode())

    def describe(self) -> dict[str, Any]:
        """What `rnnmt info` shows."""
        weights, best = self.weights()
        return {
            "format_version": self.manifest["version"],
            "preset": self.manifest["preset"],
            "parameters": sum(array.size for array in weights.values()),
            "vocab_size": len(self.codec.vocabulary),
            "shortlist": self.has(TOKEN_TABLE),
            **{part: self.manifest[part] for part in ("model", "learning", "text", "corpus")},
            "best": best,
            "log": self.log(),
        }
