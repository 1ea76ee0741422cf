"""Moses tokenisation, without its XML escapes."""

import functools
import html
import re
import unicodedata
from typing import Any

from rnnmt.errors import UsageError

ESCAPE = re.compile("&(?:amp|apos|quot|lt|gt|#91|#93|#124);")
_SPARE_LETTERS = [chr(code) for code in range(0x1401, 0x1500)]  # Canadian syllabics, which have no case


def check_language(language: str | None, option: str) -> None:
    """sacremoses takes any code in silence, so a misspelt one would change the text unnoticed."""
    from sacremoses.corpus import NonbreakingPrefixes

    known = sorted({*NonbreakingPrefixes().available_langs.values(), "ja", "ko"})
    if language not in known:
        problem = "needs a language" if language is None else f"has no rules for {language!r}"
        raise UsageError(f"Moses {problem}: set {option} to one of {' '.join(known)} (en is a fair default)")


@functools.cache
def _tokenizer(language: str | None) -> Any:
    from sacremoses import MosesTokenizer

    return MosesTokenizer(language)


@functools.cache
def _detokenizer(language: str | None) -> Any:
    from sacremoses import MosesDetokenizer

    return MosesDetokenizer(language)


def tokenize(line: str, language: str | None, whole_graphemes: bool = True) -> str:
    """Moses takes most combining marks and the joiners for punctuation, so they go in as letters."""
    marks = (
        sorted({each for each in line if _is_mark(each)}) if whole_graphemes and not line.isascii() else []
    )
    spare = (letter for letter in _SPARE_LETTERS if letter not in line)
    disguises = dict(zip(marks, spare, strict=False))
    hidden = line.translate(str.maketrans(disguises)) if marks else line
    tokens = _tokenizer(language).tokenize(hidden, escape=False, return_str=True)
    for mark, letter in disguises.items():
        tokens = tokens.replace(letter, mark)
    if marks:  # a mark on a symbol, as in many emoji, has been set apart with the symbol's spaces
        tokens = re.sub(rf"(?<=[^\w\s]) (?=[{''.join(marks)}])|(?<=\u200d) (?=[^\w\s])", "", tokens)
    return tokens


def _is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "M" or character in "\u200c\u200d"


def detokenize(line: str, language: str | None) -> str:
    return _detokenizer(language).detokenize(line.split(), unescape=False)


def unescape(line: str) -> str:
    """Undo the escapes that Moses's own tokeniser writes."""
    return ESCAPE.sub(lambda found: html.unescape(found[0]), line)
