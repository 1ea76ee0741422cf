"""Moses tokenisation, without its XML escapes."""

import functools
from typing import Any

from rnnmt.errors import UsageError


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


def tokenize(line: str, language: str | None) -> str:
    return _tokenizer(language).tokenize(line, escape=False, return_str=True)


def detokenize(line: str, language: str | None) -> str:
    return _detokenizer(language).detokenize(line.split(), unescape=False)
