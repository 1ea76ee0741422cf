"""The pairs that `preprocess` reads: two plain files, files that hold both languages, or some of each."""

import dataclasses
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rnnmt.formats.corpus import files_of, read_units
from rnnmt.formats.units import Languages, Unit
from rnnmt.options import PathLike
from rnnmt.text.lines import display_name, read_parallel


@dataclasses.dataclass(frozen=True)
class Inputs:
    plain: Sequence[PathLike]  # a source and a target file, or nothing
    both: Sequence[PathLike]  # files and folders
    languages: Languages

    def __bool__(self) -> bool:
        return bool(self.plain or self.both)

    def __str__(self) -> str:
        return " and ".join(map(display_name, [*self.plain, *self.both]))

    def units(self) -> Iterator[tuple[str, Unit]]:
        """Each with its file's name."""
        for number, (source, target) in enumerate(read_parallel(*self.plain) if self.plain else (), 1):
            yield display_name(self.plain[0]), Unit(source, target, number)
        for file in dict.fromkeys(file for path in self.both for file in files_of(path)):
            name = display_name(file)
            for unit in read_units(file, self.languages):
                yield name, unit


class Ledger:
    """Where each pair came from, so that one that is dropped can be named. It is kept on disk."""

    def __init__(self, inputs: Inputs, path: Path) -> None:
        self._inputs = inputs
        self._path = path
        self.skipped: Counter[str] = Counter()

    def pairs(self) -> Iterator[tuple[str, str]]:
        if not self._inputs.both:
            yield from ((unit.source, unit.target) for _, unit in self._inputs.units())
            return
        with self._path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
            last = shown = ""
            for name, unit in self._inputs.units():
                if name != last:
                    last, shown = name, re.sub(r"[\t\n\r]", " ", name)
                file.write(f"{unit.place}\t{unit.skipped}\t{shown}\n")
                if unit.skipped:
                    self.skipped[unit.skipped] += 1
                else:
                    yield unit.source, unit.target

    def name_dropped(self, dropped: Path) -> None:
        """Give each dropped pair its line and file in place of its number, and add what was skipped."""
        if not self._inputs.both:
            return
        reasons = dict(line.split("\t") for line in dropped.read_text().splitlines()[1:])
        number = 0
        with (
            self._path.open(encoding="utf-8", newline="\n") as places,
            dropped.open("w", encoding="utf-8") as file,
        ):
            file.write("line\treason\tfile\n")
            for place, skipped, name in (line.split("\t") for line in places):
                number += not skipped
                if reason := skipped or reasons.get(str(number)):
                    file.write(f"{place}\t{reason}\t{name}")
        self._path.unlink()
