"""Links in the Pharaoh format, and their error rate."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rnnmt.errors import RnnmtError

Link = tuple[int, int]  # source word, target word, both from 0

_ONE_LINK = re.compile(r"([0-9]{1,9})\s+([0-9]{1,9})\s+([0-9]{1,9})(?:\s+([SP]))?(?:\s+[0-9.]+)?")
_LINK = re.compile(r"([0-9]{1,9})([-?p])([0-9]{1,9})")


class Gold(NamedTuple):
    sure: frozenset[Link]
    possible: frozenset[Link]  # includes the sure ones


def format_links(links: Iterable[Link]) -> str:
    return " ".join(f"{source}-{target}" for source, target in sorted(links))


def parse_links(line: str, place: str, source_words: int, target_words: int, base: int | None = None) -> Gold:
    """`place` names the line in errors. Only gold files have a `base`; other links count from 0."""
    sure, possible = set(), set()
    for field in line.split():
        match = _LINK.fullmatch(field)
        if not match:
            raise RnnmtError(f"{place}: {field[:40]!r} is not a link such as 3-4, 3?4 or 3p4")
        link = int(match[1]) - (base or 0), int(match[3]) - (base or 0)
        if not (0 <= link[0] < source_words and 0 <= link[1] < target_words):
            hint = (
                "links count from 0 (--gold-base is for --gold)"
                if base is None
                else f"try --gold-base {1 - base}"
            )
            raise RnnmtError(
                f"{place}: link {field} is outside its sentences of {source_words} and {target_words} words;"
                f" {hint}, and the source word comes first"
            )
        possible.add(link)
        if match[2] == "-":
            sure.add(link)
    return Gold(frozenset(sure), frozenset(possible))


def from_shared_task(lines: Sequence[str], pairs: int, name: str, base: int) -> Sequence[str]:
    """Lines of Pharaoh links from `base`, if these are the 2003 shared task's, and otherwise the same lines.

    That form has one link to a line, `0001 3 2 S`: the pair and both words from 1, with 0 for no word.
    """
    if not _ONE_LINK.fullmatch(next(filter(str.strip, lines), "").strip()):
        return lines
    links: list[list[str]] = [[] for _ in range(pairs)]
    for number, line in enumerate(map(str.strip, lines), 1):
        if not (found := _ONE_LINK.fullmatch(line)):
            if line:
                raise RnnmtError(f"{name}, line {number}: {line[:40]!r} is not a link such as 0001 3 2 S")
            continue
        pair, source, target = map(int, found.groups()[:3])
        if not 1 <= pair <= pairs:
            raise RnnmtError(f"{name}, line {number}: it is for pair {pair}, and the text has 1 to {pairs}")
        if source and target:
            links[pair - 1].append(f"{source - 1 + base}{'?' if found[4] == 'P' else '-'}{target - 1 + base}")
    return list(map(" ".join, links))


@dataclasses.dataclass(frozen=True)
class ErrorRate:
    """In percent, pooled over the corpus."""

    aer: float
    precision: float
    recall: float


def error_rate(pairs: Iterable[tuple[Iterable[Link], Gold]]) -> ErrorRate:
    made = wanted = sure = possible = 0
    for links, gold in pairs:
        found = set(links)
        made += len(found)
        wanted += len(gold.sure)
        sure += len(found & gold.sure)
        possible += len(found & gold.possible)
    if not wanted:
        raise RnnmtError("the gold file has no sure links (i-j), so there is nothing to measure")
    return ErrorRate(
        100 - 100 * (sure + possible) / (made + wanted), 100 * possible / max(1, made), 100 * sure / wanted
    )
