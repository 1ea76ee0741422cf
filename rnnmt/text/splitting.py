"""Cutting a line that is longer than a model can be trusted with."""

import re
from collections.abc import Iterator

from rnnmt.text.cleaning import clean
from rnnmt.text.codec import Codec

# A full stop after a word of three letters or fewer is usually an abbreviation's if that has a capital.
_SENTENCE_END = re.compile(
    r"""(?: (?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\b[A-Z][a-z]{2})\. | [!?…؟।] ) ["'”’»)\]]* [ ]
        | [。！？] [”’」』）]*""",
    re.VERBOSE,
)


def split_line(line: str, codec: Codec, longest: int) -> list[list[int]]:
    """Source tokens in parts of at most `longest`, cut at sentence ends, else at spaces, else anywhere."""
    sentences = _SENTENCE_END.sub(lambda end: end[0] + "\n", clean(line)).split("\n")
    parts: list[list[int]] = []
    for sentence, ids in zip(sentences, codec.encode(sentences, "source"), strict=True):
        parts += [ids] if len(ids) <= longest else _cut_at_spaces(sentence, len(ids), codec, longest)
    return [part for part in parts if part]


def _cut_at_spaces(sentence: str, tokens: int, codec: Codec, longest: int) -> Iterator[list[int]]:
    count = -(-tokens // longest)
    aim = -(-tokens // count)  # parts of about equal length, not full ones and a scrap
    part: list[int] = []
    for word in codec.encode(sentence.split(), "source"):
        if len(part) >= aim or len(part) + len(word) > longest:
            yield part
            part = []
        part += word
        while len(part) > longest:
            yield part[:longest]
            part = part[longest:]
    yield part
