"""How `--plain` cuts a line that is longer than a model can be trusted with."""

import itertools
import re
from collections.abc import Iterator

from rnnmt.text.codec import Codec

# A full stop after a word of three letters or fewer is usually an abbreviation's if that has a capital.
_SENTENCE_END = re.compile(
    r"""(?: (?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\b[A-Z][a-z]{2})\. | [!?…؟।] ) ["'”’»)\]]* [ ]
        | [。！？] [”’」』）]*""",
    re.VERBOSE,
)


def split_line(line: str, codec: Codec, longest: int) -> list[tuple[int, list[int]]]:
    """Parts of at most `longest` tokens, cut at sentence ends, else at spaces, else anywhere.

    Each is its start in the cleaned `line`, and its tokens.
    """
    starts = [0, *(end.end() for end in _SENTENCE_END.finditer(line))]
    sentences = [line[start:end] for start, end in itertools.pairwise([*starts, len(line)])]
    parts: list[tuple[int, list[int]]] = []
    for start, sentence, ids in zip(starts, sentences, codec.encode(sentences, "source"), strict=True):
        parts += (
            [(start, ids)]
            if len(ids) <= longest
            else _cut_at_spaces(sentence, start, len(ids), codec, longest)
        )
    return [part for part in parts if part[1]]


def _cut_at_spaces(
    sentence: str, start: int, tokens: int, codec: Codec, longest: int
) -> Iterator[tuple[int, list[int]]]:
    count = -(-tokens // longest)
    aim = -(-tokens // count)  # parts of about equal length, not full ones and a scrap
    part: list[int] = []
    places = [start + word.start() for word in re.finditer(r"\S+", sentence)]
    for place, word in zip(places, codec.encode(sentence.split(), "source"), strict=True):
        if len(part) >= aim or len(part) + len(word) > longest:
            yield start, part
            start, part = place, []
        part += word
        while len(part) > longest:
            yield start, part[:longest]
            part = part[longest:]
    yield start, part
