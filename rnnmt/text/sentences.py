"""Where a line's sentences begin."""

import re
from collections.abc import Set

from rnnmt.text.spans import FILLER, SLOT

_STOPS = ".!?…。！？؟।॥።။។۔։"
_INNER_STOP = re.compile(rf"[{_STOPS}][^\w{SLOT}{_STOPS}]*+[\w{SLOT}]")
_OPENING = "(\\[“„«‘「『（¿¡"
# The splitter never cuts within quotes or brackets, where a model loses sentences all the same.
_HIDDEN = re.compile(rf"[{_OPENING})\]\"”»」』）{FILLER}]|(?<!\w)['’]|['’](?!\w)")
_LAST_WORD = re.compile(r"(\w+) ?\.\s*$")
# The splitter's English abbreviations include plain words, such as `sat.`, and units, which do end sentences.
_WORD_AT_END = re.compile(r"(?:(?<= )[a-z]{3,20}|(?<= )\d[\d.,]{0,20} [a-z]{1,2})(?=\. [A-Z])")
ORDINAL = "0"  # among abbreviations, it stands for a number such as the German `3.`


def abbreviation_form(word: str) -> str:
    return ORDINAL if word.isdigit() and len(word) < 3 else word.lower()


def sentence_starts(masked: str, language: str | None, abbreviations: Set[str]) -> list[int]:
    """Offsets into a masked line, for each sentence but the first."""
    if not _INNER_STOP.search(masked):
        return []
    import sentencex

    seen = _HIDDEN.sub(" ", re.sub(f"{SLOT}{FILLER}*", lambda span: "X".ljust(len(span[0]), "x"), masked))
    if caseless := masked.islower():
        seen = re.sub(r"(?<=\. )[a-z]", lambda letter: letter[0].upper(), seen)
    if language is None or language.startswith("en"):
        seen = _WORD_AT_END.sub(lambda word: "".rjust(len(word[0]), "q"), seen)
    starts = []
    for sentence in sentencex.get_sentence_boundaries(re.split("[-_]", language or "en")[0], seen)[1:]:
        start = first = sentence["end_index"] - len(sentence["text"].lstrip())
        while start and seen[start - 1] == " " and not masked[start - 1].isspace():
            start -= 1
        if start and not masked[start - 1].isspace():  # no space tells closing marks from opening ones
            start = first - len(re.findall(f"[{_OPENING}]", masked[start:first]))
        before = masked[max(0, start - 40) : start]
        word = _LAST_WORD.search(before)
        quoted = not caseless and seen[first : first + 1].islower() and before.rstrip()[-1:] not in _STOPS
        if not quoted and not (word and abbreviation_form(word[1]) in abbreviations):
            starts.append(start)
    return starts
