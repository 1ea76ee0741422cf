"""`--report`, and the counts for a closing line."""

import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from rnnmt.cli.output import to_json
from rnnmt.results import Translation
from rnnmt.text.cleaning import clean


class Review(ExitStack):
    def __init__(self, report: str | None) -> None:
        super().__init__()
        self._file = (
            sys.stdout
            if report == "-"
            else None
            if report is None
            else self.enter_context(Path(report).open("w", 1, "utf-8", "backslashreplace", "\n"))  # noqa: SIM115
        )
        self.origins: Counter[str] = Counter()
        self.flagged = 0

    @property
    def count(self) -> int:
        return self.origins.total()

    def add(self, key: int | str, result: Translation) -> None:
        self.origins[result.origin] += 1
        self.flagged += bool(result.flags)
        if self._file:
            record: dict[str, object] = {
                "id": key,
                "source": clean(result.source) if isinstance(key, int) else result.source,
                "text": result.text,
                "origin": result.origin,
                "confidence": round(result.confidence, 4),
                "flags": result.flags,
            }
            record |= {"match": vars(result.match)} if result.match else {}
            self._file.write(to_json(record) + "\n")
