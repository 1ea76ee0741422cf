"""Spans: ranges of a line that are copied, not translated. Every pattern here takes linear time.

A masked line is as long as the original. A span that stands for a word becomes `SLOT` and then `FILLER`, and
one that stands for nothing becomes `FILLER` alone. So a range means the same in both.
"""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rnnmt.text.scripts import FIGURES

SLOT, FILLER = "\ufdd0", "\ufdd1"  # Unicode noncharacters. In a user's text they are themselves a span.
MARKUP_CHARACTERS = "%{}<>" + SLOT + FILLER


class Span(NamedTuple):
    start: int
    end: int
    text: str  # as the translation must have it
    kind: str  # a group of the patterns below, or: protected, term, name, unseen
    original: str = ""  # a glossary's term, whose text is its translation

    @property
    def ordered(self) -> bool:
        """Whether it holds a placeholder that is filled by its position."""
        return self.kind != "term" and bool(re.search(_UNNAMED, self.text.replace("%%", "")))


_W = "[0-9A-Za-z_\u00c0-\u024f\u0370-\u052f]"  # with Greek and Cyrillic, but no script that lacks spaces
_START = rf"(?<!{_W})(?<![./+-])"
_CONVERSION = (
    r"[-+#0']{0,5}(?:\d{1,4}|\*)?(?:\.(?:\d{1,4}|\*))?(?:(?:hh|ll|[hlLzjt])(?=[diouxXfeg]))?[A-Za-z@]"
)
_UNNAMED = rf"%{_CONVERSION}|\{{(?:[:!][^{{}}\s]{{0,30}})?\}}"
_LINK_TARGET = r"\]\((?:[^()\[\]\s]|\([^()\[\]\s]*+\))*+(?:\ \"[^\"\[\]]*+\")?\)"
_STRUCTURE = rf"""
    (?P<tag> </?\w[\w:.-]*+(?:\s(?:"[^"<]*+"|[^<>])*+)?/?> | <[!?][^<>]*+>
        | !?\[(?=[^\[\]]*+{_LINK_TARGET}) | {_LINK_TARGET} )
  | (?P<placeholder> %% | %(?:\d{{1,3}}\$|\([^()\s%]{{1,99}}\)|<\w{{1,99}}>){_CONVERSION}
        | \{{\{{\{{?[^{{}}]*+\}}\}}\}}? | \{{%[^{{}}]*+\}} | \[X\d+X\]
        | [$%\#]?\{{\ ?[^{{}}\s:!][^{{}}\s]*+(?:\{{[^{{}}\s]*+\}}[^{{}}\s]*+)?\ ?\}}
        | &(?:[A-Za-z]\w{{1,30}}|\#\d{{1,7}}|\#[xX]\w{{1,6}}); | \$[A-Za-z_][A-Za-z0-9_]*+ | \\[nrt] )
  | (?P<unnamed> {_UNNAMED} )
  | (?P<numbered> %L?\d{{1,2}} )
  | (?P<address> (?<![A-Za-z])(?:[A-Za-z]{{2,12}}://|(?i:www\.|mailto:))[^\s<>"“”«»、。，）」]++
        | {_START}(?:{_W}|[.+-])++@(?:{_W}|-)++(?:\.(?:{_W}|-)++)++
        | ``[^`]++`` | `[^`]++`
        | (?<![^\s(\["'=>])(?:~|\.\.?)?/(?:{_W}|[.~])(?:{_W}|[./~-])*+
        | (?<!{_W})(?:[A-Za-z]:|\\)\\(?:{_W}|[\\.~$-])++
        | {_START}(?:(?:{_W}|-)++[./])*?{_W}(?:{_W}|-)*+(?:\.[a-z][a-z0-9]{{1,4}})++
            (?:/(?:{_W}|[./~-])*+)?(?!{_W}|\()
        | {_START}(?:{_W}++\.)*+{_W}++\(\)
        | {_START}(?=[^\W_]*+_++[^\W_]){_W}++
        | (?<![^\s(])(?:--[a-z]|[@\#][A-Za-z])(?:{_W}|-)++ )
  | (?P<symbol> [{MARKUP_CHARACTERS}] )
"""
_NUMBER = rf"""
    (?P<code> (?<!{_W})(?:[A-Za-z]++|[A-Z]++-)\d(?:{_W}|[.-](?=\d))*+ | (?<!{_W})\d++[A-Z]{_W}*+ )
  | (?P<number> (?:(?<![^\s(])[-+−])?(?:\d{{1,3}}(?:[\ \u00a0\u202f]\d{{3}}(?!\d))++|\d++)(?:[.,:]\d++)*+
        [{FIGURES}]*+ )
"""
_SIGN_OF_STRUCTURE = re.compile(r"[^\w\s.,;:!?'\"’()-]|[_(]|\.\w|--")
_DIGIT = re.compile(r"\d")
INVENTIONS = ("tag", "placeholder", "unnamed", "numbered", "symbol")  # kinds that a model must not write


@functools.cache
def _structure() -> re.Pattern[str]:
    return re.compile(_STRUCTURE, re.VERBOSE)


@functools.cache
def _number() -> re.Pattern[str]:
    return re.compile(_NUMBER, re.VERBOSE)


def structure(text: str) -> Iterator[Span]:
    """Tags, placeholders, addresses, code, and stray characters of markup."""
    for found in _structure().finditer(text) if _SIGN_OF_STRUCTURE.search(text) else ():
        kind = found.lastgroup or ""
        own = _without_closing_marks(found[0]) if kind == "address" else found[0]
        yield Span(found.start(), found.start() + len(own), own, kind)


def _without_closing_marks(address: str) -> str:
    """A full stop after an address is the sentence's, and so is a bracket that it did not open."""
    end, spare = len(address), address.count(")") - address.count("(")
    while end > 1 and (address[end - 1] in ".,;:!?'’]…" or (address[end - 1] == ")" and spare > 0)):
        end -= 1
        spare -= address[end] == ")"
    return address[:end]


def numbers(text: str) -> Iterator[Span]:
    """Numbers with their separators, and codes such as A4."""
    for found in _number().finditer(text) if _DIGIT.search(text) else ():
        yield Span(*found.span(), found[0], found.lastgroup or "")


def overwrite(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """`text` with each of some ranges, which must not overlap, replaced."""
    parts, last = [], 0
    for start, end, new in sorted(changes):
        parts += [text[last:start], new]
        last = end
    return "".join([*parts, text[last:]])


def mask(text: str, slots: Iterable[Span], removed: Iterable[Span] = ()) -> str:
    changes = [(span.start, span.end, SLOT.ljust(span.end - span.start, FILLER)) for span in slots]
    return overwrite(text, changes + [(span.start, span.end, FILLER * len(span.text)) for span in removed])


def all_spans(text: str) -> list[Span]:
    """What the patterns find, in order."""
    found = list(structure(text))
    return sorted([*found, *numbers(mask(text, found))])
