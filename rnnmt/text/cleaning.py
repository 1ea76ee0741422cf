"""The cleaning that all text gets before a model sees it. Folders store their version of it."""

import re
import unicodedata
from typing import Final

CLEANING: Final = 2  # version 1 keeps invisible characters, and lets Moses cut words at combining marks

_COLOUR_CODE = r"\x1b\[[0-9;:?]*[A-Za-z]"
_CONTROL = r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufeff\ud800-\udfff]"  # those that are not white space
_JUNK = re.compile(f"{_COLOUR_CODE}|{_CONTROL}")
# Hints for hyphenation, line breaks and direction. ZWJ and ZWNJ are spelling, and stay.
_INVISIBLE = re.compile("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]{256,}")
_MOST_MARKS = 128


def _composed(text: str) -> str:
    """NFC. It sorts each run of combining marks in quadratic time, so an absurd run is taken in parts."""
    cuts = [0]
    for run in _NOT_ASCII.finditer(text):
        marks = 0
        for place, character in enumerate(run[0], run.start()):
            marks = marks + 1 if unicodedata.category(character)[0] == "M" else 0
            if marks and marks % _MOST_MARKS == 0:
                cuts.append(place)
    return "".join(
        unicodedata.normalize("NFC", text[a:b]) for a, b in zip(cuts, [*cuts[1:], None], strict=True)
    )


def tidy(text: str, version: int = CLEANING) -> str:
    """NFC, without control characters or colour codes; from version 2, without invisible characters."""
    if text.isascii() and text.isprintable():
        return text
    text = _JUNK.sub("", text)
    return _composed(_INVISIBLE.sub("", text) if version > 1 else text)


def clean(line: str, version: int = 1) -> str:
    """As `tidy`, with single spaces between words."""
    return " ".join(tidy(line, version).split())
