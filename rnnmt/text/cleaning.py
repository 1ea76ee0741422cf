"""The cleaning that all text gets before a model sees it."""

import re
import unicodedata

_COLOUR_CODE = r"\x1b\[[0-9;:?]*[A-Za-z]"
_CONTROL = r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufeff\ud800-\udfff]"  # those that are not white space
_JUNK = re.compile(f"{_COLOUR_CODE}|{_CONTROL}")


def clean(line: str) -> str:
    """NFC, with single spaces between words and without control characters or colour codes."""
    return " ".join(unicodedata.normalize("NFC", _JUNK.sub("", line)).split())
