"""Raw text to token ids and back, as a data or model folder's text settings say."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from rnnmt.config import TextSettings
from rnnmt.storage import json_digest
from rnnmt.text import moses
from rnnmt.text.cleaning import clean
from rnnmt.text.vocabulary import Subwords, Vocabulary, Words, load_vocabulary

Side = Literal["source", "target"]
VOCABULARY_FILES = (Words.file_name, Subwords.file_name)


class WordTokens(NamedTuple):
    """A line's tokens, each tied to the white-space word that it came from."""

    words: list[str]  # cleaned, so a word of control characters alone is empty, but still counts
    ids: list[int]
    word_of: list[int]  # for each token


def normalize(cleaned: str, side: Side, settings: TextSettings) -> str:
    """A cleaned line as the vocabulary sees it."""
    if settings.pretokenize == "moses":
        cleaned = moses.tokenize(cleaned, settings.src_lang if side == "source" else settings.tgt_lang)
    return cleaned.lower() if settings.lowercase else cleaned


@dataclasses.dataclass(frozen=True)
class Codec:
    settings: TextSettings
    vocabulary: Vocabulary

    @classmethod
    def load(cls, folder: Path, manifest: Mapping[str, Any]) -> "Codec":
        settings = TextSettings.among(manifest["text"])
        return cls(settings, load_vocabulary(folder, settings.subword))

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the vocabulary, and return what the manifest must say."""
        (folder / self.vocabulary.file_name).write_bytes(self.vocabulary.to_bytes())
        return {"text": dataclasses.asdict(self.settings)}

    @functools.cached_property
    def fingerprint(self) -> str:
        return json_digest(self.vocabulary.tokens)

    def difference(self, other: "Codec") -> str | None:
        """What keeps two codecs from giving the same ids, if anything does."""
        names = ["subword", "lowercase", "pretokenize"]
        if self.settings.pretokenize == "moses":
            names += ["src_lang", "tgt_lang"]
        for name in names:
            ours, theirs = getattr(self.settings, name), getattr(other.settings, name)
            if ours != theirs:
                return f"text settings ({name} {ours} against {theirs})"
        return None if self.fingerprint == other.fingerprint else "vocabularies"

    def encode(self, lines: Iterable[str], side: Side) -> list[list[int]]:
        return self.vocabulary.encode([normalize(clean(line), side, self.settings) for line in lines])

    def encode_words(self, line: str, side: Side) -> WordTokens:
        """Encode word by word, so that no tokeniser can blur which word a token belongs to."""
        words = [clean(word) for word in line.split()]
        encoded = self.encode(words, side)
        ids = [token for tokens in encoded for token in tokens]
        return WordTokens(words, ids, [index for index, tokens in enumerate(encoded) for _ in tokens])

    def decode(self, ids: Iterable[int]) -> str:
        """Target tokens as raw text."""
        text = self.vocabulary.decode(ids)
        if self.settings.pretokenize == "moses":
            return moses.detokenize(text, self.settings.tgt_lang) or text
        return text

    def tokens(self, ids: Sequence[int]) -> list[str]:
        return [self.vocabulary.tokens[index] for index in ids]
