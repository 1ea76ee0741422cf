"""What every reader gives, and the languages that it must choose."""

import dataclasses
import re
from collections.abc import Sequence
from typing import NamedTuple

from rnnmt.errors import RnnmtError


class Unit(NamedTuple):
    source: str
    target: str
    place: int  # the line on which it begins; in a .mo file, its number
    context: str = ""
    skipped: str = ""  # why it is not a pair, if it is not


def _parts(code: str) -> list[str]:
    return re.split("[-_@.]", code.strip().lower())


def base_language(code: str) -> str:
    return _parts(code)[0]


def same_language(wanted: str, found: str) -> bool:
    """`en` matches `EN-US`, but `pt-BR` does not match `pt-PT`."""
    return all(a == b for a, b in zip(_parts(wanted), _parts(found), strict=False))


def closest(wanted: str, codes: Sequence[str]) -> int | None:
    """The index of the code that is `wanted`, or else of the first that matches it."""
    matching = [index for index, code in enumerate(codes) if same_language(wanted, code)]
    return min(matching, key=lambda index: _parts(codes[index]) != _parts(wanted), default=None)


@dataclasses.dataclass
class Languages:
    """The two that the user named. One that they did not is settled by the first file that names it."""

    source: str | None = None
    target: str | None = None
    columns: str | None = None  # `--columns`

    def __post_init__(self) -> None:
        self.named = self.source, self.target

    def choose(self, codes: Sequence[str], name: str) -> tuple[int, int] | None:
        """The indices of both among a file's languages, the source first; None if one is missing."""
        found = [None if code is None else closest(code, codes) for code in (self.source, self.target)]
        if any(code and index is None for code, index in zip((self.source, self.target), found, strict=True)):
            return None
        if found[0] == found[1] is not None:
            return None
        free = [index for index in range(len(codes)) if index not in found]
        if None in found and len(free) != found.count(None):
            flags = " and ".join(
                flag for flag, index in zip(("--src-lang", "--tgt-lang"), found, strict=True) if index is None
            )
            raise RnnmtError(f"{name} has the languages {', '.join(codes)}: choose with {flags}")
        first, second = (free.pop(0) if index is None else index for index in found)
        self.source, self.target = (
            self.source or _settled(codes[first], codes[second]),
            self.target or _settled(codes[second], codes[first]),
        )
        return first, second

    def direction(self, source: str | None, target: str | None, name: str) -> int:
        """For a file of two languages: 1 if they are ours, -1 if they are ours reversed, and otherwise 0."""

        def fit(ours: Sequence[str | None]) -> bool:
            return all(
                not a or not b or same_language(a, b) for a, b in zip(ours, (source, target), strict=True)
            )

        if fit((self.source, self.target)):
            self.source = self.source or (source and _settled(source, target or ""))
            self.target = self.target or (target and _settled(target, source or ""))
            return 1
        if self.source and target and fit((self.target, self.source)):
            return -1
        for flag, named, ours, theirs in zip(
            ("--src-lang", "--tgt-lang"),
            self.named,
            (self.source, self.target),
            (source, target),
            strict=True,
        ):
            if not named and ours and theirs and not same_language(ours, theirs):
                raise RnnmtError(
                    f"{name} is for {theirs}, and an earlier file is for {ours}: choose with {flag}"
                )
        return 0

    def missing(self, codes: Sequence[str], name: str) -> RnnmtError:
        wanted = " and ".join(filter(None, (self.source, self.target)))
        return RnnmtError(
            f"{name} has the languages {', '.join(codes)}, not {wanted}: set --src-lang and --tgt-lang"
        )


def _settled(code: str, other: str) -> str:
    """Without its region, so that files for de and de-DE go together; unless only the regions differ."""
    return code if base_language(code) == base_language(other) else base_language(code)
