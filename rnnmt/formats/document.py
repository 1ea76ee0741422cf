"""A file whose entries can be filled in."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Protocol

Status = Literal["finished", "untranslated", "unreviewed", "locked"]


class Entry(NamedTuple):
    key: str  # unique within the file, and the same in its translations
    source: str
    target: str
    context: str
    status: Status
    place: int  # its line


class Document(Protocol):
    entries: list[Entry]
    language: str | None  # of the translations, if the file says

    def filled(self, translations: Mapping[str, str], language: str | None) -> bytes:
        """The file with these translations, by key, marked for review. All else stays as it was."""
